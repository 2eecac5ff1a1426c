/* system_calls.h: the exported hooks on syscall() and prctl(), and the calls that they hand on. */
#pragma once
#include <unistd.h>

#include "runtime/os/linux/syscall.h"
#include "runtime/sources/watch.h"

/* Before libc's syscall and prctl are rebound to these hooks, after which a look-up finds those. */
void system_calls_find_originals(void);
/* The hook on syscall() then calls `wrapper`, which is to call `*wrapped`. */
void system_calls_wrap(__typeof__(syscall) *wrapper, __typeof__(syscall) **wrapped);

/* mlockall, for the program's memory alone. Returns as libc does. */
int lock_all_but_cairn(int flags);

/* Whether it installs a seccomp filter. */
bool is_filter_installation(const struct system_call *call);
/* Makes the program's call, and returns as libc does. */
long install_filter(const struct system_call *call);

/* NULL unless waits are watched, and programs make this system call in order to wait. */
const struct wait_watcher *blocking_watcher_for(long system_call);
