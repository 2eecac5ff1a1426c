#include "runtime/base/counters.h"

#include "runtime/base/state.h"

static uint64_t *counters;
static bool are_ancestors;

/* A handler forked inside a hook, and this is the child. The parent records that event.
 * The flag comes first: on Windows, the first use of a thread-local variable adds to a counter. */
static bool repeats_parents_event(void) {
    return are_ancestors && guard_is_inside(this_thread.guard_word) && !this_thread.holds_lock;
}

void counter_add(enum counter counter, uint64_t amount) {
    if (!repeats_parents_event()) counter_add_always(counter, amount);
}

void counter_add_always(enum counter counter, uint64_t amount) {
    if (counters) FETCH_ADD(counters[counter], amount);
}

uint64_t counter_value(enum counter counter) {
    return counters ? LOAD_RELAXED(counters[counter]) : 0;
}

void counters_move_to(uint64_t *table) {
    counters = table;
    are_ancestors = false;
}

void counters_after_fork(void) { are_ancestors = true; }
