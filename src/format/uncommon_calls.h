/* uncommon_calls.h: the system calls that the runtime can do without, and that a service manager's
 * seccomp filter is likely to kill for: systemd's @system-service lacks the first two, and hardened
 * units remove the others. */
#pragma once
#include <sys/syscall.h>

#define UNCOMMON_CALLS \
    { SYS_mincore, SYS_perf_event_open, SYS_move_pages, SYS_get_mempolicy, SYS_process_vm_readv }

/* Bit n is set if the launcher survived the nth of them. It is only set under a filter. */
#define SETTING_SAFE_CALLS "CAIRN_SAFE_CALLS"
