#include "runtime/core/guard.h"

#include <errno.h>

#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/core/control.h"
#include "runtime/core/process.h"

static void do_nothing(void *unused) { (void)unused; }

static void wait_if_held_back(const struct thread_context *tc) {
    if (tc->epoch != LOAD_ACQUIRE(current_epoch) && LOAD_RELAXED(fork_page.lock))
        run_locked(do_nothing, NULL);
}

static void catch_up(struct thread_context *tc) {
    uintptr_t current = LOAD_ACQUIRE(current_epoch);
    if (tc->epoch != current) thread_context_forget(tc);
    tc->epoch = current;
}

/* A signal handler that interrupts a hook and jumps out leaves the guard word set. A later call
 * from no deeper on the same stack shows that the hook's frame is gone. */
static bool was_abandoned(uintptr_t sp) {
    struct thread *thread = this_thread.thread;
    uintptr_t entered_at = this_thread.guard_word & ~(uintptr_t)GUARD_FLAGS;
    if (sp < entered_at || this_thread.guard_word & GUARD_OWN_CALLS ||
        fork_page.phase != PHASE_RECORDING || !thread)
        return false;
    const struct stack *stack = &thread->tc.walker.stack;
    if (!stack_holds(stack, sp) || !stack_holds(stack, entered_at) || os_on_signal_stack())
        return false;
    thread->tc.epoch = 0;
    if (thread->signal_context) thread->signal_context->epoch = 0;
    return true;
}

static struct thread *current_thread(void) {
    if (LOAD_ACQUIRE(fork_page.phase) != PHASE_RECORDING && !process_start()) return NULL;
    if (!this_thread.thread) {
        struct thread *thread = thread_reserve();
        if (thread)
            thread_begin(thread);
        else
            counter_add(COUNTER_DROPPED_NO_MEMORY, 1);
    }
    return this_thread.thread;
}

static void forget_earlier_attachment(void) {
    uint32_t current = LOAD_ACQUIRE(attachments_released);
    if (LIKELY(this_thread.attachment == current)) return;
    this_thread.thread = NULL;
    this_thread.guard_word = GUARD_IDLE;
    this_thread.attachment = current;
}

struct thread_context *guard_enter(uintptr_t sp) {
    forget_earlier_attachment();
    if (guard_is_inside(this_thread.guard_word) && !was_abandoned(sp)) return NULL;
    this_thread.guard_word = sp | GUARD_OWN_CALLS;
    SIGNAL_FENCE();
    struct thread *thread = current_thread();
    if (!thread) {
        this_thread.guard_word = GUARD_IDLE;
        return NULL;
    }
    wait_if_held_back(&thread->tc);
    catch_up(&thread->tc);
    thread->tc.guard_on_leaving =
        thread->logical_depth || this_thread.ignore_depth ? GUARD_IDLE : thread->tc.epoch;
    this_thread.guard_word = sp;
    return &thread->tc;
}

struct thread_context *guard_enter_nested(uintptr_t sp) {
    forget_earlier_attachment();
    uintptr_t guard_word = this_thread.guard_word;
    struct thread *thread = this_thread.thread;
    if (LOAD_ACQUIRE(fork_page.phase) != PHASE_RECORDING || !thread ||
        this_thread.lock_is_exposed ||
        (guard_is_inside(guard_word) && guard_word & GUARD_SIGNAL_CONTEXT))
        return NULL;
    this_thread.guard_word = sp | GUARD_SIGNAL_CONTEXT;
    SIGNAL_FENCE();
    struct thread_context *tc = thread_signal_context(thread);
    if (!tc) {
        this_thread.guard_word = guard_word;
        return NULL;
    }
    catch_up(tc);
    tc->guard_on_leaving = guard_word;
    return tc;
}

static bool mark_own_calls(struct thread_context *tc) {
    if (!tc) return false;
    this_thread.guard_word |= GUARD_OWN_CALLS;
    tc->saved_errno = errno;
    tc->holds_errno = true;
    return true;
}

bool cairn_enter(void) { return mark_own_calls(guard_enter(ARCH_CALLER().sp)); }

bool cairn_enter_signal(void) {
    if (mark_own_calls(guard_enter_nested(ARCH_CALLER().sp))) return true;
    if (fork_page.phase == PHASE_RECORDING && !control_is_paused())
        counter_add(COUNTER_BLOCKED_ASYNC, 1);
    return false;
}

void cairn_leave(void) {
    struct thread_context *tc = guard_context();
    if (tc->holds_errno) errno = tc->saved_errno;
    tc->holds_errno = false;
    guard_leave(tc);
}
