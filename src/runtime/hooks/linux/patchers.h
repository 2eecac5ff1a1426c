/* patchers.h: libraries that write a jump over the C library's mmap and munmap, as UCX and Open MPI
 * do to keep their caches of registered memory right.
 *
 * They find the code with dlsym, which would give them the hook. They would then silence the hook,
 * and miss the C library's own calls, such as those in free. So they are given the real function,
 * and the hook's calls pass through their patch. */
#pragma once
#include "runtime/os/modules.h"

/* Once, after these functions were rebound. Takes the loader's lock. */
void patchers_watch(const struct os_rebinding *rebindings, size_t count);
/* Whether the module is one of them, and has only the hook to pass this function's calls on to. */
bool patcher_calls_hook(os_module module, const char *name);
