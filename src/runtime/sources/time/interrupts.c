#include "runtime/sources/time/interrupts.h"

#include "format/timers.h"
#include "runtime/base/arena.h"
#include "runtime/base/lock.h"
#include "runtime/base/state.h"
#include "runtime/core/registry.h"
#include "runtime/sources/watch.h"

static const struct interrupt_listener *listeners[2]; /* the timers, and perf events */
static struct address_range own_code;
static cairn_context own_path;
static bool is_started;
/* Stacks of threads that have ended, linked through their last word. A forked child keeps them. */
static void *spare_stacks;

bool interrupts_is_cairns_code(uintptr_t address) { return range_holds(own_code, address); }
cairn_context interrupts_cairn_path(void) { return own_path; }

static void dispatch(enum os_interrupt kind, const void *context) {
    struct registers registers;
    os_registers_of_signal(context, &registers);
    uintptr_t guard_word = this_thread.guard_word;
    struct interruption interruption = {
        context, registers.values[ARCH_STACK_REGISTER],
        (guard_is_inside(guard_word) && guard_word & GUARD_OWN_CALLS) ||
            interrupts_is_cairns_code(registers.ip)};
    if (!this_thread.thread || !cairn_enter_signal()) return;
    for (size_t i = 0; i < COUNT_OF(listeners); i++)
        if (listeners[i] && listeners[i]->on[kind]) listeners[i]->on[kind](&interruption);
    cairn_leave();
}

static void **link_of(void *stack) { return (void **)((char *)stack + OS_SIGNAL_STACK_SIZE) - 1; }

static void take_spare(void *out) {
    *(void **)out = spare_stacks;
    if (spare_stacks) spare_stacks = *link_of(spare_stacks);
}

static void add_spare(void *stack) {
    *link_of(stack) = spare_stacks;
    STORE_RELEASE(spare_stacks, stack);
}

static void process_start(bool forked) {
    own_path = cairn_extend(CAIRN_ROOT, cairn_synthetic_frame(FRAME_NAME_CAIRN));
    if (forked) return;
    own_code = os_module_extent((uintptr_t)dispatch);
    is_started = os_interrupts_start(dispatch);
    if (is_started) watch_signal_calls();
}

static void thread_start(void) {
    void *stack = os_signal_stack();
    if (!stack && LOAD_RELAXED(spare_stacks)) run_locked(take_spare, &stack);
    os_signal_stack_set(stack ? stack : arena_allocate_inherited(OS_SIGNAL_STACK_SIZE));
}

static void thread_end(void) {
    void *stack = os_signal_stack();
    if (stack && os_signal_stack_remove()) run_locked(add_spare, stack);
}

static const struct cairn_source service = {
    .version = CAIRN_SOURCE_VERSION,
    .process_start = process_start,
    .thread_start = thread_start,
    .thread_end = thread_end,
};

void interrupts_abandon(void) {
    if (!is_started) return;
    is_started = false;
    for (size_t i = 0; i < COUNT_OF(listeners); i++)
        if (listeners[i]) listeners[i]->abandon();
    os_interrupts_stop();
}

bool interrupts_listen(const struct interrupt_listener *listener) {
    listeners[listeners[0] && listeners[0] != listener] = listener;
    registry_add_service(&service);
    if (!is_started)
        cairn_note(CAIRN_WARNING, "cairn could not install its signal handler, so there are no "
                                  "samples; allow rt_sigaction, rt_sigreturn and clock_gettime");
    return is_started;
}
