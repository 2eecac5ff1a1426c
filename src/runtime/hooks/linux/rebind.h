/* rebind.h: installing hooks that are not exported. Takes the loader's lock. */
#pragma once
#include "runtime/os/modules.h"

/* Rebinds functions of the C library, wherever this version of it keeps them. */
bool rebind_libc(const struct os_rebinding *rebindings, size_t count);
