/* plugins.h: loading a plugin's file. Context: inside cairn, once libc is ready, with no lock held.
 * It takes the loader's lock and allocates. */
#pragma once
#include "runtime/util/compiler.h"

struct os_plugin {
    const void *symbol;  /* NULL if there is a failure */
    const char *failure; /* lasts until the next call */
    bool was_loaded;     /* by the program, so it is also a part of that */
};

struct os_plugin os_load_plugin(const char *path, const char *symbol);
