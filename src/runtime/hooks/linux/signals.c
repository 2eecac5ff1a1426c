/* The calls that could take the sampling signal away. libc's functions refuse that signal, so only
 * these remain: the first pthread_cancel, at which libc installs its own handler; sigaltstack; and
 * syscall(), with which programs go round libc. */
#include "runtime/os/signals.h"

#include <pthread.h>

#include "runtime/hooks/linux/rebind.h"
#include "runtime/hooks/linux/system_calls.h"
#include "runtime/os/linux/threads/interrupts.h"

static __typeof__(pthread_cancel) *next_pthread_cancel;
static __typeof__(sigaltstack) *next_sigaltstack;
static __typeof__(syscall) *next_syscall;

static int hook_pthread_cancel(pthread_t thread) {
    int failure = next_pthread_cancel(thread);
    interrupts_take_signal_back();
    return failure;
}

/* In every run: a leak scan needs to know the program's signal stacks. */
EXPORTED int sigaltstack(const stack_t *restrict stack, stack_t *restrict old) {
    int failure = OS_NEXT(sigaltstack)(stack, old);
    if (!failure && stack) signal_stack_remember(stack);
    return failure;
}

static int hook_sigaltstack(const stack_t *wanted, stack_t *old) {
    int result = next_sigaltstack(wanted, old);
    if (result == 0 && old && old->ss_sp && old->ss_sp == os_signal_stack())
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (wanted) interrupts_restore_stack();
    return result;
}

static long hook_syscall(long number, long a, long b, long c, long d, long e, long f) {
    const struct wait_watcher *watcher = blocking_watcher_for(number);
    if (watcher) {
        const struct libc_call call = {ARCH_CALLER(), (uintptr_t)next_syscall};
        watcher->begin(&call);
        long result = next_syscall(number, a, b, c, d, e, f);
        watcher->end(&call);
        return result;
    }
    if (number == SYS_rt_sigaction && (int)a == os_interrupt_signal() &&
        d == sizeof(os_signal_mask))
        return interrupts_pretend_action((const struct kernel_action *)b,
                                         (struct kernel_action *)c);
    if (number != SYS_rt_sigprocmask || !b) return next_syscall(number, a, b, c, d, e, f);
    long result = next_syscall(number, a, b, c, d);
    interrupts_unblock();
    return result;
}

void watch_signal_calls(void) {
    static const struct os_rebinding rebindings[] = {
        {"pthread_cancel", (void *)hook_pthread_cancel, (void **)&next_pthread_cancel},
        {"sigaltstack", (void *)hook_sigaltstack, (void **)&next_sigaltstack},
    };
    rebind_libc(rebindings, COUNT_OF(rebindings));
    system_calls_wrap((__typeof__(syscall) *)(void *)hook_syscall, &next_syscall);
}
