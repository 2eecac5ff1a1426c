#include "runtime/sources/annotations/common.h"

#include "runtime/base/counters.h"
#include "runtime/base/lock.h"
#include "runtime/profile/storage.h"

struct making {
    struct per_process *place;
    void *(*make)(void *argument);
    void *argument;
};

static uint64_t this_epoch(void) { return storage_process()->start_monotonic_ns; }

static void make_state(void *argument) {
    const struct making *making = argument;
    if (making->place->epoch == this_epoch()) return;
    making->place->state = making->make(making->argument);
    STORE_RELEASE(making->place->epoch, this_epoch());
}

void *per_process_state(struct per_process *place, void *(*make)(void *argument), void *argument) {
    if (UNLIKELY(LOAD_ACQUIRE(place->epoch) != this_epoch()))
        run_locked(make_state, &(struct making){place, make, argument});
    return place->state;
}

bool turn_take(struct turn *turn) {
    struct thread *thread = this_thread.thread;
    if (thread->takes_a_turn && this_thread.guard_word & GUARD_SIGNAL_CONTEXT) {
        counter_add(COUNTER_BLOCKED_REENTRY, 1);
        return false;
    }
    thread->takes_a_turn = true;
    SIGNAL_FENCE();
    /* It is ours already if a handler jumped out of our last call. */
    if (LOAD_RELAXED(turn->holder) != thread) os_lock(&turn->word);
    STORE_RELAXED(turn->holder, thread);
    return true;
}

void turn_give(struct turn *turn) {
    STORE_RELAXED(turn->holder, NULL);
    os_unlock(&turn->word);
    SIGNAL_FENCE();
    this_thread.thread->takes_a_turn = false;
}
