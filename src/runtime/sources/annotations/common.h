/* common.h: the guard, the per-process state and the lock that annotations need, whether they come
 * through cairn.h or ITT. Such a call may come from anywhere: from a signal handler, or from an
 * allocator that one of cairn's hooks has called. */
#pragma once
#include "runtime/core/guard.h"

/* NULL if nothing can be recorded. Otherwise guard_leave must follow. */
ALWAYS_INLINE struct thread_context *annotation_enter(uintptr_t sp) {
    struct thread_context *tc = guard_enter(sp);
    return tc ? tc : guard_enter_nested(sp);
}

/* Something of which each process has its own, in memory that a forked child inherits. */
struct per_process {
    uint64_t epoch;
    void *state;
};

/* This process's state. The first call has `make` build it, under the lock; NULL is kept too. */
void *per_process_state(struct per_process *place, void *(*make)(void *argument), void *argument);

/* A lock that its holder's signal handlers are refused, where they would wait for ever. It lies in
 * per-process state, so no child inherits it held. */
struct annotation_lock {
    uint32_t word;
    const struct thread *holder;
};

/* False, and counted, if the call has to be dropped. */
bool annotation_lock_take(struct annotation_lock *lock);
void annotation_lock_release(struct annotation_lock *lock);
