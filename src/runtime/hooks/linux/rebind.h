/* rebind.h: installing hooks that are not exported. */
#pragma once
#include "runtime/os/modules.h"

/* Rebinds functions of the C library, wherever this version of it keeps them.
 * Takes the loader's lock. */
bool rebind_libc(const struct os_rebinding *rebindings, size_t count);

/* Under the runtime's lock: makes later look-ups in the C library itself find an exported hook, as
 * those of a library that is loaded with RTLD_DEEPBIND must. `next` is what the hook calls. */
void rebind_libc_to_export(const char *name, void *hook, void *next);

/* Makes it as if the runtime did not export these names. Takes the loader's lock. */
void rebind_past_exports(const char *const *names, size_t count);
