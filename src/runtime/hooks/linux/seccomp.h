/* seccomp.h: the hook on installing a filter, which prctl and syscall lead to. */
#pragma once
#include "runtime/os/linux/syscall.h"

bool is_filter_installation(const struct system_call *call);
/* Makes the program's call, and returns as libc does. */
long install_filter(const struct system_call *call);
