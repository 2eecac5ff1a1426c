/* saved_names.h: copies into the profile what the launcher may be too late to read from a module's
 * file. Context: under the lock. */
#pragma once
#include "runtime/os/modules.h"

/* `module` is the id of its record. */
void save_names(uint32_t module, os_module loaded_as, const struct os_module_facts *facts);
