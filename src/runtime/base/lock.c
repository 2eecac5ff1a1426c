#include "runtime/base/lock.h"

#include <string.h>

#include "runtime/base/state.h"
#include "runtime/os/os.h"

static char stack[128 << 10] SPARSE;

void run_locked(void (*work)(void *argument), void *argument) {
    if (this_thread.holds_lock) {
        work(argument);
        return;
    }
    os_signal_mask mask = os_signals_block();
    this_thread.lock_is_exposed = mask == OS_SIGNALS_NOT_BLOCKED;
    SIGNAL_FENCE();
    this_thread.holds_lock = true;
    os_lock(&fork_page.lock);
    arch_call_on_stack(work, argument, stack + sizeof stack);
    os_unlock(&fork_page.lock);
    this_thread.holds_lock = false;
    SIGNAL_FENCE();
    this_thread.lock_is_exposed = false;
    os_signals_restore(mask);
}

static void wipe_below(void *unused) {
    (void)unused;
    enum { OWN_FRAMES = 512 };
    size_t free_bytes = (size_t)((char *)__builtin_frame_address(0) - stack);
    if (free_bytes > OWN_FRAMES && free_bytes <= sizeof stack)
        memset(stack, 0, free_bytes - OWN_FRAMES);
}

void lock_wipe_stack(void) { run_locked(wipe_below, NULL); }
