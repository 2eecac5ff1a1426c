/* allocators.h: ways into an allocator that do not pass through the exported hooks. */
#pragma once
#include "runtime/os/modules.h"

/* At start-up: the operators and extensions of jemalloc, tcmalloc and mimalloc, and if the program
 * has its own malloc, the C library's second names for its functions. */
void allocators_hook_extras(bool program_has_malloc);
/* If every block is to be recorded: starts what keeps the allocator's stale pointers from a scan.
 */
void allocators_prepare_for_scan(bool forked);
/* Before a library is loaded: the C library's own functions, which RTLD_DEEPBIND and a dlsym on its
 * handle find first. */
void allocators_hook_system_library(void);
/* The hooks for all that an allocator other than the C library's may offer beside malloc's kin. */
const struct os_rebinding *allocators_extras(size_t *count);
