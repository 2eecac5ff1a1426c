/* guard.h: how a thread gets into the runtime and out again, at most once on each of its thread
 * contexts. `sp` is the stack pointer of the program's frame that called the hook. Context: any. */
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
/* The signal context, whether or not the thread is inside on its first. */
struct thread_context *guard_enter_over(uintptr_t sp);

/* For a hook that must also see the calls of a handler that has interrupted cairn. */
ALWAYS_INLINE struct thread_context *guard_enter_either(uintptr_t sp) {
    struct thread_context *tc = guard_enter(sp);
    return tc ? tc : guard_enter_over(sp);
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
