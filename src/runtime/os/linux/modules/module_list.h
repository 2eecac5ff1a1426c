/* module_list.h: searching the loader's list of modules without its lock. Context: any. */
#pragma once
#include <link.h>

#include "runtime/os/modules.h"

/* Learns the layout of a record from the runtime's own. If that fails, the rest cannot be used. */
bool module_list_start(const struct link_map *own, const struct link_map *last_at_start);
/* NULL if the address is in no module. */
const struct link_map *module_list_find(uintptr_t address);
/* Where the loader mapped it. */
uintptr_t module_list_start_of(const struct link_map *module);
