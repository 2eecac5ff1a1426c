#include "runtime/core/counters.h"

#include "runtime/core/state.h"

static uint64_t *counters;

/* A handler forked inside a hook, and this is the child. The parent records that event. */
static bool repeats_parents_event(void) {
    return LOAD_RELAXED(fork_page.phase) == PHASE_UNSTARTED && pass_is_inside(this_thread.pass) &&
           !this_thread.holds_lock;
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

void counters_move_to(uint64_t *table) { counters = table; }
