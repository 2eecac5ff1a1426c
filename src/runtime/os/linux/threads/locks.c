/* Keeping other threads and signal handlers out. */
#include <linux/futex.h>
#include <signal.h>
#include <time.h>

#include "runtime/os/linux/syscall.h"
#include "runtime/os/linux/threads/stop_signal.h"
#include "runtime/os/os.h"

os_signal_mask os_signals_block(void) {
    os_signal_mask all = ~(os_signal_mask)0;
    os_signal_mask previous = OS_SIGNALS_NOT_BLOCKED;
    system_calls_begin();
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    return previous;
}

void os_signals_restore(os_signal_mask previous) {
    if (previous != OS_SIGNALS_NOT_BLOCKED)
        system_call_make_unchecked(
            SYSTEM_CALL_OF(rt_sigprocmask, SIG_SETMASK, &previous, 0, sizeof previous));
    system_calls_end();
}

enum { UNLOCKED, LOCKED, CONTENDED };

void os_lock(uint32_t *word) {
    /* The holder's seccomp filter may forbid it to wake us. */
    static const struct timespec look_again = {.tv_nsec = 20000000};
    uint32_t expected = UNLOCKED;
    if (COMPARE_SWAP(*word, expected, LOCKED)) return;
    while (__atomic_exchange_n(word, CONTENDED, __ATOMIC_ACQUIRE) != UNLOCKED) {
        stop_signal_poll();
        SYSCALL(futex, word, FUTEX_WAIT_PRIVATE, CONTENDED, &look_again);
    }
}

void os_unlock(uint32_t *word) {
    if (__atomic_exchange_n(word, UNLOCKED, __ATOMIC_RELEASE) == CONTENDED)
        SYSCALL(futex, word, FUTEX_WAKE_PRIVATE, 1);
}
