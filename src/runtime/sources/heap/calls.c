#include "runtime/sources/heap/calls.h"

#include <errno.h>
#include <string.h>

#include "runtime/base/counters.h"
#include "runtime/core/control.h"
#include "runtime/core/process.h"
#include "runtime/sources/heap/clearing.h"
#include "runtime/sources/heap/older_blocks.h"
#include "runtime/sources/heap/record.h"
#include "runtime/sources/heap/sampling.h"

static uintptr_t pass_on(const struct call *call) {
    uintptr_t (*next)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) =
        call->entry->next;
    const uintptr_t *word = call->arguments;
    return next(word[0], word[1], word[2], word[3], word[4], word[5]);
}

static bool takes_a_block(const struct call *call) { return call->entry->shape >= RELEASES; }

static uintptr_t block_given(const struct call *call) {
    return takes_a_block(call) ? call->arguments[call->entry->block_argument] : 0;
}

static uint64_t size_asked(const struct call *call) {
    const struct entry_point *entry = call->entry;
    uint64_t size = entry->size_argument < 0 ? 0 : call->arguments[entry->size_argument];
    return entry->count_argument >= 0 &&
                   __builtin_mul_overflow(size, call->arguments[entry->count_argument], &size)
               ? UINT64_MAX
               : size;
}

/* The thread is inside already. Either the allocator is at work, and this call is part of the one
 * being recorded, or a signal handler has interrupted it and this call is the program's. */
static struct thread_context *enter_again(const struct call *call) {
    uintptr_t outer = this_thread.guard_word;
    /* glibc's allocator does not call its own entry points, but a handler may call strdup, or end
     * in a jump to free, which then returns into the library. */
    bool is_inner = !heap.has_chunks && range_holds(heap.allocator, call->caller.ip);
    if (outer & GUARD_OWN_CALLS || call->entry->is_system || is_inner) return NULL;
    bool releases = call->entry->shape == RELEASES;
    struct thread_context *tc = guard_enter_nested(call->caller.sp);
    if (!tc && fork_page.phase == PHASE_RECORDING) {
        counter_add(releases ? COUNTER_FREES_DROPPED : COUNTER_BLOCKED_REENTRY, 1);
        group_mark(heap.group, METRIC_INCOMPLETE, true);
    }
    if (!tc || releases) return tc; /* a block that is still in the table is the program's */
    walk_from_call(&tc->walker, &call->caller);
    uintptr_t signal_sp = tc->walker.signal_sp;
    if (signal_sp && (outer < call->caller.sp || outer > signal_sp)) return tc;
    guard_leave(tc);
    return NULL;
}

static bool is_plain_malloc(const struct entry_point *entry) {
    return entry->shape == ALLOCATES && entry->size_argument == 0 && entry->count_argument < 0;
}

/* In a run without MEMLEAK, the hooks need only watch the loader. */
static void stop_recording_calls(void) {
    sampling_countdown = UINT64_MAX;
    if (sampling.watched_callers.size == UINTPTR_MAX) sampling.watched_callers = os_loader_extent();
}

/* NULL if the call is not to be recorded. */
static struct thread_context *enter(const struct call *call) {
    if (guard_allows_fast_path()) return guard_enter_fast(call->caller.sp);
    if (LOAD_ACQUIRE(fork_page.phase) == PHASE_FAILED) return NULL;
    struct thread_context *tc = guard_enter(call->caller.sp);
    if (!tc)
        return heap.group && guard_is_inside(this_thread.guard_word) ? enter_again(call) : NULL;
    if (!heap.group) {
        if (!heap.loader.size) stop_recording_calls();
        guard_leave(tc);
        return NULL;
    }
    if (LOAD_RELAXED(heap.hidden_warning) && is_plain_malloc(call->entry)) heap_malloc_is_visible();
    if (this_thread.thread->logical_depth)
        stack_cache_forget(&tc->stack_cache); /* its stacks have no logical frames */
    return tc;
}

static bool is_chosen(const struct call *call, uint64_t size) {
    bool chosen = true;
    /* An unsampled call is passed on from outside cairn; its inner calls get no second chance. */
    if (sampling_is_on())
        chosen = sampling_chooses(size) &&
                 (heap.allocator_is_system || !range_holds(heap.allocator, call->caller.ip));
    chosen &= !control_is_paused();
    if (heap.calls_are_observed || heap.hidden_warning) sampling_countdown = 0;
    return chosen;
}

/* How much of a new block holds what the program expects there. */
static uint64_t size_in_use(const struct call *call, const struct heap_event *event,
                            uint64_t old_usable) {
    enum shape shape = call->entry->shape;
    if (shape == ZEROES || shape == COPIES) return event->size;
    return shape == EXPANDS ? old_usable : smaller(old_usable, event->size);
}

/* `old` is the block that the call has resized, if any. */
static void record_result(struct thread_context *tc, const struct call *call,
                          const struct heap_event *event, struct block old, uint64_t old_usable) {
    if (!event->result || !is_chosen(call, event->size)) {
        if (old.is_timed) old = lifetimes_free(tc, old, &call->caller);
        if (event->block) record_any_free(tc, (uintptr_t)event->block, old);
        if (event->result) remember_last(tc, 0, 0);
        if (older_are_unrecorded) older_rule_out(event->result);
        return;
    }
    site_id site = site_of_caller(tc, call->caller, event->size);
    clearing_clear(call->entry, event->result, size_in_use(call, event, old_usable), event->size,
                   clearing_suits_site(tc, site));
    if (event->block)
        record_any_resize(tc, (uintptr_t)event->block, old, site, (uintptr_t)event->result,
                          event->size);
    else if (sampling_is_on())
        record_any_allocation(tc, site, (uintptr_t)event->result, event->size);
    else
        record_allocation(tc, site, event->result, event->size);
}

/* Observers may allocate, and change errno. */
NOINLINE static void tell_observers(const struct heap_event *event, bool is_before) {
    int saved_errno = errno;
    uintptr_t guard_word = this_thread.guard_word;
    this_thread.guard_word |= GUARD_OWN_CALLS;
    if (is_before) {
        TELL_OBSERVERS(before, event);
    } else {
        TELL_OBSERVERS(after, event);
    }
    this_thread.guard_word = guard_word;
    errno = saved_errno;
}

static void observe(const struct heap_event *event, bool is_before) {
    if (UNLIKELY(heap.calls_are_observed) && !(this_thread.guard_word & GUARD_SIGNAL_CONTEXT))
        tell_observers(event, is_before);
}

/* operator new can throw, and runs the program's new-handler, whose own allocations count: so it is
 * called from outside cairn. Its block may then have been recorded by a hook further in. */
static uintptr_t record_afterwards(const struct call *call) {
    uintptr_t result = pass_on(call);
    struct heap_event event = {.kind = HEAP_ALLOCATE,
                               .size = size_asked(call),
                               .result = (void *)result,
                               .caller = &call->caller};
    struct thread_context *tc = result && !sampling_skips(event.size) ? enter(call) : NULL;
    if (!tc) return older_are_unrecorded ? (uintptr_t)older_rule_out(event.result) : result;
    if (heap_context(tc)->last.address != result || !block_is_recorded(result)) {
        observe(&event, true);
        record_result(tc, call, &event, (struct block){0}, 0);
        observe(&event, false);
    }
    guard_leave(tc);
    return result;
}

static void read_result(const struct call *call, uintptr_t result, struct heap_event *event) {
    enum shape shape = call->entry->shape;
    event->result = shape == RELEASES ? NULL : (void *)result;
    if (shape == COPIES && result) event->size = strlen(event->result) + 1;
    if (shape == STORES) event->result = (int)result == 0 ? *(void **)call->arguments[0] : NULL;
    if (shape == EXPANDS) { /* in place, to at least the size and by up to the next argument more */
        event->result = result >= event->size ? event->block : NULL;
        if (event->result) event->size += smaller(result - event->size, call->arguments[2]);
    }
}

static uintptr_t record_around(struct thread_context *tc, const struct call *call) {
    enum shape shape = call->entry->shape;
    uintptr_t address = block_given(call);
    struct heap_event event = {.kind = shape == RELEASES     ? HEAP_RELEASE
                                       : takes_a_block(call) ? HEAP_RESIZE
                                                             : HEAP_ALLOCATE,
                               .is_zeroed = shape == ZEROES,
                               .block = (void *)address,
                               .size = size_asked(call),
                               .caller = &call->caller};
    observe(&event, true);
    struct block old = address ? take_any_block(address) : (struct block){0};
    if (block_stands_for(old) && sampling_countdown != heap_context_rest(tc)->countdown_after_last)
        heap_context(tc)->last.address = 0;
    if (shape == RELEASES && old.is_timed) old = lifetimes_free(tc, old, &call->caller);
    /* Counted first, or the peak could hold this block and another thread's at the same address. */
    if (shape == RELEASES) record_any_free(tc, address, old);
    uint64_t old_usable =
        address && shape != RELEASES ? clearing_size_to_keep(call->entry, event.block, old) : 0;

    uintptr_t result = pass_on(call);
    read_result(call, result, &event);
    if (!event.result && event.size)
        record_block_again(address, old);
    else if (shape != RELEASES)
        record_result(tc, call, &event, old, old_usable);
    if (!event.result && shape != EXPANDS && shape != RELEASES) record_failure(event.size);
    observe(&event, false);
    return result;
}

static bool can_skip_release(uintptr_t address, uintptr_t caller) {
    return sampling_skips_release(address, caller) &&
           (!older_are_unrecorded || !address || older_is_ruled_out(address));
}

NOINLINE static uintptr_t pass_on_and_mark(const struct call *call) {
    uintptr_t result = pass_on(call);
    struct heap_event event = {0};
    read_result(call, result, &event);
    older_rule_out(event.result);
    return result;
}

static bool can_skip(const struct call *call) {
    enum shape shape = call->entry->shape;
    if (takes_a_block(call) && !can_skip_release(block_given(call), call->caller.ip)) return false;
    return shape == RELEASES ? true : shape != COPIES && sampling_skips(size_asked(call));
}

ALWAYS_INLINE uintptr_t record_on_free_context(const struct call *call) {
    if (call->entry->shape == MAY_THROW) return record_afterwards(call);
    if (can_skip(call)) return older_are_unrecorded ? pass_on_and_mark(call) : pass_on(call);
    if (call->entry->shape == RELEASES) {
        uintptr_t address = call->arguments[0];
        if (address && range_holds(os_loader_extent(), call->caller.ip))
            modules_notice_free((const void *)address);
        /* A child that only frees and execs is not worth a file. */
        bool is_unstarted = process_is_unstarted_child() && !heap.calls_are_observed;
        if (is_unstarted && heap.group) take_block_quietly(address);
        if (is_unstarted || !address) return pass_on(call);
    }
    struct thread_context *tc = enter(call);
    if (!tc) return pass_on(call);
    uintptr_t result = record_around(tc, call);
    guard_leave(tc);
    return result;
}

/* Handlers nest to any depth, and each returns before the one that it interrupted goes on. So the
 * busy signal context is set aside for the length of the call. In this order, a further handler
 * finds either a thread context that is marked busy or one that is free. */
COLD static uintptr_t record_over_signal_context(const struct call *call) {
    uintptr_t guard_word = this_thread.guard_word;
    struct thread *thread = this_thread.thread;
    bool has_contexts = thread && fork_page.phase == PHASE_RECORDING &&
                        this_thread.attachment == LOAD_ACQUIRE(attachments_released);
    struct thread_context *busy = has_contexts ? thread->signal_context : NULL;
    if (!busy) return record_on_free_context(call);
    STORE_RELEASE(thread->signal_context, busy->deeper);
    SIGNAL_FENCE();
    this_thread.guard_word = guard_word & ~(uintptr_t)GUARD_SIGNAL_CONTEXT;
    uintptr_t result = record_on_free_context(call);
    SIGNAL_FENCE();
    /* Unless it turned out that a handler had jumped out of cairn. */
    if (guard_is_inside(this_thread.guard_word)) this_thread.guard_word = guard_word;
    SIGNAL_FENCE();
    busy->deeper = thread->signal_context;
    STORE_RELEASE(thread->signal_context, busy);
    return result;
}

uintptr_t record_call(const struct call *call) {
    if (UNLIKELY((this_thread.guard_word & GUARD_FLAGS) == GUARD_SIGNAL_CONTEXT))
        return record_over_signal_context(call);
    return record_on_free_context(call);
}
