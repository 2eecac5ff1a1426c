/* kernel_action.h: handlers for the signals that libc keeps for itself, and so will not install. */
#pragma once
#include <signal.h>

#include "runtime/os/linux/syscall.h"
#include "runtime/os/os.h"
#include "signal_return.h"

typedef void signal_handler(int number, siginfo_t *info, void *context);

struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void *restorer;
    os_signal_mask mask;
};

/* The handler runs with all signals blocked. `flags` may be SA_ONSTACK.
 * `displaced` is left alone if the handler is in place already. */
static inline bool kernel_action_take(int signal, signal_handler *handler, unsigned long flags,
                                      struct kernel_action *displaced) {
    struct kernel_action action = {handler, SA_SIGINFO | SA_RESTART | flags | ARCH_RESTORER_FLAG,
                                   ARCH_RESTORER, ~(os_signal_mask)0};
    struct kernel_action old = {0};
    SYSCALL(rt_sigaction, signal, 0, &old, sizeof old.mask);
    if (old.handler == handler) return true;
    *displaced = old;
    return SYSCALL(rt_sigaction, signal, &action, 0, sizeof action.mask) == 0;
}
