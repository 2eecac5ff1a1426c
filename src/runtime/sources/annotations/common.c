#include "runtime/sources/annotations/common.h"

#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/profile/storage.h"

struct initializer {
    struct per_process *place;
    void *(*make)(void *argument);
    void *argument;
};

static uint64_t this_epoch(void) { return storage_process()->start_monotonic_ns; }

static void make_state(void *argument) {
    const struct initializer *initializer = argument;
    if (initializer->place->epoch == this_epoch()) return;
    initializer->place->state = initializer->make(initializer->argument);
    STORE_RELEASE(initializer->place->epoch, this_epoch());
}

void *per_process_state(struct per_process *place, void *(*make)(void *argument), void *argument) {
    if (UNLIKELY(LOAD_ACQUIRE(place->epoch) != this_epoch()))
        run_locked(make_state, &(struct initializer){place, make, argument});
    return place->state;
}

bool annotation_lock_take(struct annotation_lock *lock) {
    struct thread *thread = this_thread.thread;
    if (thread->is_locking && this_thread.guard_word & GUARD_SIGNAL_CONTEXT) {
        counter_add(COUNTER_BLOCKED_REENTRY, 1);
        return false;
    }
    thread->is_locking = true;
    SIGNAL_FENCE();
    /* It is ours already if a handler jumped out of our last call. */
    if (LOAD_RELAXED(lock->holder) != thread) os_lock(&lock->word);
    STORE_RELAXED(lock->holder, thread);
    return true;
}

void annotation_lock_release(struct annotation_lock *lock) {
    STORE_RELAXED(lock->holder, NULL);
    os_unlock(&lock->word);
    SIGNAL_FENCE();
    this_thread.thread->is_locking = false;
}
