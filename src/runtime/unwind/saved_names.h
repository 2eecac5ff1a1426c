/* saved_names.h: copies a module's symbols into the profile if its file may be gone by the time the
 * launcher reads it. Context: under the lock. */
#pragma once
#include "runtime/os/modules.h"

/* `module` is the id of its record. */
void save_names(uint32_t module, os_module loaded_as, const struct os_module_facts *facts);
