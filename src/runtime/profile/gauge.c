/* A thread can be preempted, or interrupted by a handler that allocates, between any two
 * instructions, so nothing here relies on a lock. Two rules keep the peak right:
 * - Only a value that `published` has had is offered as the peak, and the peak only ever rises.
 * - A thread that lowers `published` first offers the value that it lowers. So when a late offer
 *   succeeds, the value has not fallen since, and the site counters still add up to it. */
#include "runtime/profile/gauge.h"

#include "arch.h"
#include "runtime/profile/storage.h"

enum { PEAK_PARTS = 1024 };

static struct table series_records = TABLE(TABLE_SERIES, 2);

void gauge_start(struct gauge *gauge, cairn_group group) {
    *gauge = (struct gauge){.record = group_at(group)->record,
                            .is_single_threaded = os_single_threaded() ? os_single_threaded() : ""};
    series_start(&gauge->series, table_append(&series_records, &(uint32_t){0}), group);
}

/* `alone`: only this thread's own signal handlers can get in between. */
ALWAYS_INLINE bool raise_to(int64_t *word, int64_t value, bool alone) {
    for (int64_t seen = LOAD_RELAXED(*word); seen < value;)
        if (alone ? arch_local_compare_swap(word, &seen, value) : COMPARE_SWAP(*word, seen, value))
            return true;
    return false;
}

static int64_t small_part_of(int64_t peak) {
    return (int64_t)smaller(GAUGE_BATCH, (size_t)peak / PEAK_PARTS);
}

/* Whether it was this call that raised it. Threads stamp site counters by the second word. */
ALWAYS_INLINE bool raise_peak(struct gauge *gauge, int64_t value, bool alone) {
    bool is_new = raise_to(&gauge->record->peak, value, alone);
    raise_to(&gauge->peak, value, alone);
    return is_new;
}

/* Reading the clock would double the cost of an allocation, so small steps go without. */
ALWAYS_INLINE bool needs_stamp(const struct gauge *gauge, int64_t value) {
    return UNLIKELY(value >= LOAD_RELAXED(gauge->next_stamp));
}

static void renew_trigger(struct gauge *gauge) {
    int64_t peak = LOAD_RELAXED(gauge->peak);
    STORE_RELAXED(gauge->trigger,
                  peak + (LOAD_RELAXED(gauge->thread_count) > 1 ? small_part_of(peak) : 0));
}

/* The time was read before the offer, or is 0. */
ALWAYS_INLINE void offer_peak(struct gauge *gauge, int64_t value, uint64_t time_ns, bool alone) {
    if (value <= LOAD_ACQUIRE(gauge->peak)) return;
    if (raise_peak(gauge, value, alone) && time_ns) {
        raise_to((int64_t *)&gauge->record->peak_ns, (int64_t)time_ns, alone);
        STORE_RELAXED(gauge->next_stamp, value + small_part_of(value));
    }
    renew_trigger(gauge);
}

/* Adds the delta to the published value, and returns that. */
ALWAYS_INLINE int64_t transfer(struct gauge *gauge, struct thread_delta *delta, uint64_t time_ns,
                               bool alone) {
    int64_t change = delta->unpublished;
    int64_t old = 0;
    if (change >= 0) {
        old = alone ? arch_local_fetch_add(&gauge->published, change)
                    : FETCH_ADD(gauge->published, change);
        delta->unpublished = 0;
        offer_peak(gauge, old + change, time_ns, alone);
        return old + change;
    }
    old = LOAD_RELAXED(gauge->published);
    do offer_peak(gauge, old, time_ns, false);
    while (!COMPARE_SWAP(gauge->published, old, old + change));
    delta->unpublished = 0;
    return old + change;
}

/* Each may hide a batch at the true peak and one at the chosen peak; the slack is one more. */
static void widen_error(struct gauge *gauge, int64_t thread_count) {
    if (thread_count > 1)
        raise_to((int64_t *)&gauge->record->peak_error, (2 * thread_count + 1) * GAUGE_BATCH,
                 false);
}

void gauge_publish(struct gauge *gauge, struct thread_delta *delta) {
    if (delta->state == DELTA_NEW && delta->unpublished) {
        delta->state = DELTA_JOINED;
        delta->batch = GAUGE_BATCH;
        widen_error(gauge, FETCH_ADD(gauge->thread_count, 1) + 1);
    } else if (delta->state == DELTA_LEFT && delta->unpublished > 0) {
        widen_error(gauge, LOAD_RELAXED(gauge->thread_count) + 1);
    }
    uint64_t now = storage_time_ns();
    int64_t value = transfer(gauge, delta, now, LOAD_RELAXED(*gauge->is_single_threaded));
    series_add(&gauge->series, now, value, &gauge->published);
}

NOINLINE static void reach_shared_peak(struct gauge *gauge, struct thread_delta *delta) {
    transfer(gauge, delta, 0, false);
    renew_trigger(gauge); /* a preempted thread may have put back an old one */
}

void gauge_reach_peak(struct gauge *gauge, struct thread_delta *delta) {
    if (needs_stamp(gauge, LOAD_RELAXED(gauge->published) + delta->unpublished)) {
        gauge_publish(gauge, delta);
    } else if (LOAD_RELAXED(*gauge->is_single_threaded) && delta->unpublished >= 0) {
        int64_t value =
            arch_local_fetch_add(&gauge->published, delta->unpublished) + delta->unpublished;
        delta->unpublished = 0;
        raise_peak(gauge, value, true);
        STORE_RELAXED(gauge->trigger, value);
    } else {
        reach_shared_peak(gauge, delta);
    }
}

void gauge_leave(struct gauge *gauge, struct thread_delta *delta) {
    if (delta->state == DELTA_JOINED) {
        gauge_publish(gauge, delta);
        FETCH_ADD(gauge->thread_count, -1);
        renew_trigger(gauge);
    }
    *delta = (struct thread_delta){.state = DELTA_LEFT};
}
