#include "runtime/core/guard.h"

#include <errno.h>

#include "runtime/core/control.h"
#include "runtime/core/lock.h"
#include "runtime/core/process.h"
#include "runtime/profile/counters.h"

static uintptr_t generation = PASS_IDLE + 2;

static void set_gate(void *open) {
    STORE_RELEASE(fork_page.gate, *(const bool *)open ? generation : 0);
}

void gate_open(bool open) { run_locked(set_gate, &open); }

static void advance_generation(void *unused) {
    (void)unused;
    STORE_RELEASE(generation, generation + 2);
    if (fork_page.gate) STORE_RELEASE(fork_page.gate, generation);
}

void gate_code_changed(void) { run_locked(advance_generation, NULL); }

void gate_hold_back(void) { advance_generation(NULL); }

static void do_nothing(void *unused) { (void)unused; }

static void wait_if_held_back(const struct lane *lane) {
    if (lane->generation != LOAD_ACQUIRE(generation) && LOAD_RELAXED(fork_page.lock))
        run_locked(do_nothing, NULL);
}

static void catch_up(struct lane *lane) {
    uintptr_t current = LOAD_ACQUIRE(generation);
    if (lane->generation != current) lane_forget(lane);
    lane->generation = current;
}

/* A signal handler that interrupts a hook and jumps out leaves the pass behind. A later call from
 * no deeper on the same stack shows that the hook's frame is gone. */
static bool was_abandoned(uintptr_t sp) {
    struct thread *thread = this_thread.thread;
    uintptr_t entered_at = this_thread.pass & ~(uintptr_t)PASS_FLAGS;
    if (sp < entered_at || this_thread.pass & PASS_OWN_CALLS ||
        fork_page.phase != PHASE_RECORDING || !thread)
        return false;
    const struct stack *stack = &thread->lane.walker.stack;
    if (!stack_holds(stack, sp) || !stack_holds(stack, entered_at) || os_on_signal_stack())
        return false;
    thread->lane.generation = 0;
    if (thread->signal_lane) thread->signal_lane->generation = 0;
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
    this_thread.pass = PASS_IDLE;
    this_thread.attachment = current;
}

struct lane *guard_enter(uintptr_t sp) {
    forget_earlier_attachment();
    if (pass_is_inside(this_thread.pass) && !was_abandoned(sp)) return NULL;
    this_thread.pass = sp | PASS_OWN_CALLS;
    SIGNAL_FENCE();
    struct thread *thread = current_thread();
    if (!thread) {
        this_thread.pass = PASS_IDLE;
        return NULL;
    }
    wait_if_held_back(&thread->lane);
    catch_up(&thread->lane);
    thread->lane.pass_on_leaving =
        thread->logical_depth || this_thread.ignore_depth ? PASS_IDLE : thread->lane.generation;
    this_thread.pass = sp;
    return &thread->lane;
}

struct lane *guard_enter_over(uintptr_t sp) {
    forget_earlier_attachment();
    uintptr_t pass = this_thread.pass;
    struct thread *thread = this_thread.thread;
    if (LOAD_ACQUIRE(fork_page.phase) != PHASE_RECORDING || !thread ||
        this_thread.lock_is_exposed || (pass_is_inside(pass) && pass & PASS_SIGNAL_LANE))
        return NULL;
    this_thread.pass = sp | PASS_SIGNAL_LANE;
    SIGNAL_FENCE();
    struct lane *lane = thread_signal_lane(thread);
    if (!lane) {
        this_thread.pass = pass;
        return NULL;
    }
    catch_up(lane);
    lane->pass_on_leaving = pass;
    return lane;
}

static bool mark_own_calls(struct lane *lane) {
    if (!lane) return false;
    this_thread.pass |= PASS_OWN_CALLS;
    lane->saved_errno = errno;
    lane->holds_errno = true;
    return true;
}

bool cairn_enter(void) { return mark_own_calls(guard_enter(ARCH_CALLER().sp)); }

bool cairn_enter_signal(void) {
    if (mark_own_calls(guard_enter_over(ARCH_CALLER().sp))) return true;
    if (fork_page.phase == PHASE_RECORDING && !control_is_paused())
        counter_add(COUNTER_BLOCKED_ASYNC, 1);
    return false;
}

void cairn_leave(void) {
    struct lane *lane = guard_lane();
    if (lane->holds_errno) errno = lane->saved_errno;
    lane->holds_errno = false;
    guard_leave(lane);
}
