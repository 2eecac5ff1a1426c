/* system_calls.h: the exported hooks on syscall() and prctl(). */
#pragma once
#include <unistd.h>

/* Before libc's syscall and prctl are rebound to these hooks, after which a look-up finds those. */
void system_calls_find_originals(void);
/* The hook on syscall() then calls `wrapper`, which is to call `*wrapped`. */
void system_calls_wrap(__typeof__(syscall) *wrapper, __typeof__(syscall) **wrapped);
