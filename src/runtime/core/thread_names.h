/* thread_names.h: keeping threads' names current. The kernel's name is read when a thread starts
 * and ends, and at exit and exec; the hooks report changes, so that a kill loses none. */
#pragma once
#include "runtime/util/compiler.h"

/* From outside cairn, after the kernel has taken the name. `handle` is as os_thread_handle's. */
void thread_was_named(uintptr_t handle, const char *name);
/* Asks the kernel about every live thread. */
void thread_names_refresh(void);
