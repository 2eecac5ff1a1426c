/* guard.h: entering and leaving the runtime. Every hook brackets its recording with these calls,
 * so that a call made by cairn itself, or by the function that it wraps, is not recorded again.
 * They set the thread's guard word (base/state.h) and give the thread context to record on. `sp`
 * is the stack pointer of the program's frame that called the hook. Context: any.
 *
 * Ordering: signal fences put all use of the context between the two stores to the guard word.
 * So a handler that finds its thread outside may use the main context, and one that finds it
 * inside must use the signal context. */
#pragma once
#include "runtime/base/epoch.h"
#include "runtime/base/state.h"
#include "runtime/core/threads.h"

ALWAYS_INLINE bool guard_allows_fast_path(void) {
    return LIKELY(this_thread.guard_word == LOAD_RELAXED(fork_page.epoch));
}

/* Only if guard_allows_fast_path. */
ALWAYS_INLINE struct thread_context *guard_enter_fast(uintptr_t sp) {
    this_thread.guard_word = sp;
    SIGNAL_FENCE();
    return &this_thread.thread->tc;
}

/* Starts the process and the thread if need be. NULL if the thread is inside already, or nothing
 * can be recorded. */
struct thread_context *guard_enter(uintptr_t sp);
/* The signal context, whether or not the thread is inside on its main one. NULL if it is in use. */
struct thread_context *guard_enter_nested(uintptr_t sp);

/* For a hook that must also see the calls of a handler that has interrupted cairn. */
ALWAYS_INLINE struct thread_context *guard_enter_either(uintptr_t sp) {
    struct thread_context *tc = guard_enter(sp);
    return tc ? tc : guard_enter_nested(sp);
}

ALWAYS_INLINE void guard_leave(const struct thread_context *tc) {
    SIGNAL_FENCE();
    this_thread.guard_word = tc->guard_on_leaving;
}

/* The thread context on which the calling thread is inside. */
ALWAYS_INLINE struct thread_context *guard_context(void) {
    return this_thread.guard_word & GUARD_SIGNAL_CONTEXT ? this_thread.thread->signal_context
                                                         : &this_thread.thread->tc;
}
