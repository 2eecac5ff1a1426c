/* forks.h: forks that run no fork handlers. */
#pragma once
#include "runtime/os/linux/syscall.h"

/* For the hook on syscall(), which has the second make the calls that the first picks out. */
bool forks_is_fork(const struct system_call *call);
long forks_make(long (*next)(long number, ...), const struct system_call *call);
