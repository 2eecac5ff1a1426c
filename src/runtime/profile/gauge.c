/* A thread can be preempted, or interrupted by a handler that allocates, between any two
 * instructions, so nothing here relies on a lock. Two rules keep the peak right:
 * - Only a value that `published` has had is offered as the peak, and the peak only ever rises.
 * - A thread that lowers `published` first offers the value that it lowers. So when a late offer
 *   succeeds, the level has not fallen since, and the tallies still hold their shares of it. */
#include "runtime/profile/gauge.h"

#include "arch.h"
#include "runtime/os/single_thread.h"
#include "runtime/profile/storage.h"

enum { PEAK_PARTS = 1024 };

static struct table series_records = TABLE(TABLE_SERIES, struct series_record, 2);

void level_start(struct level *level, cairn_group group) {
    *level = (struct level){.record = group_at(group)->record,
                            .is_single_threaded = os_single_threaded() ? os_single_threaded() : ""};
    series_start(&level->series, table_append(&series_records, &(uint32_t){0}), group);
}

/* `alone`: only this thread's own signal handlers can get in between. */
ALWAYS_INLINE bool raise_to(int64_t *word, int64_t value, bool alone) {
    for (int64_t seen = LOAD_RELAXED(*word); seen < value;)
        if (alone ? arch_local_compare_swap(word, &seen, value) : COMPARE_SWAP(*word, seen, value))
            return true;
    return false;
}

static int64_t small_part_of(int64_t peak) {
    return (int64_t)smaller(LEVEL_BATCH, (size_t)peak / PEAK_PARTS);
}

/* Whether it was this call that raised it. Threads stamp tallies by the second word. */
ALWAYS_INLINE bool raise_peak(struct level *level, int64_t value, bool alone) {
    bool is_new = raise_to(&level->record->peak, value, alone);
    raise_to(&level->peak, value, alone);
    return is_new;
}

/* Reading the clock would double the cost of an allocation, so small steps go without. */
ALWAYS_INLINE bool needs_stamp(const struct level *level, int64_t value) {
    return UNLIKELY(value >= LOAD_RELAXED(level->next_stamp));
}

static void renew_trigger(struct level *level) {
    int64_t peak = LOAD_RELAXED(level->peak);
    STORE_RELAXED(level->trigger,
                  peak + (LOAD_RELAXED(level->sharers) > 1 ? small_part_of(peak) : 0));
}

/* The time was read before the offer, or is 0. */
ALWAYS_INLINE void offer_peak(struct level *level, int64_t value, uint64_t time_ns, bool alone) {
    if (value <= LOAD_ACQUIRE(level->peak)) return;
    if (raise_peak(level, value, alone) && time_ns) {
        raise_to((int64_t *)&level->record->peak_ns, (int64_t)time_ns, alone);
        STORE_RELAXED(level->next_stamp, value + small_part_of(value));
    }
    renew_trigger(level);
}

/* Moves the share into the level, and returns the level. */
ALWAYS_INLINE int64_t transfer(struct level *level, struct level_share *share, uint64_t time_ns,
                               bool alone) {
    int64_t change = share->unpublished;
    int64_t old = 0;
    if (change >= 0) {
        old = alone ? arch_local_fetch_add(&level->published, change)
                    : FETCH_ADD(level->published, change);
        share->unpublished = 0;
        offer_peak(level, old + change, time_ns, alone);
        return old + change;
    }
    old = LOAD_RELAXED(level->published);
    do offer_peak(level, old, time_ns, false);
    while (!COMPARE_SWAP(level->published, old, old + change));
    share->unpublished = 0;
    return old + change;
}

/* Each may hide a batch at the true peak and one at the chosen peak; the slack is one more. */
static void widen_error(struct level *level, int64_t sharers) {
    if (sharers > 1)
        raise_to((int64_t *)&level->record->peak_error, (2 * sharers + 1) * LEVEL_BATCH, false);
}

void level_publish(struct level *level, struct level_share *share) {
    if (share->state == SHARE_NEW && share->unpublished) {
        share->state = SHARE_JOINED;
        share->batch = LEVEL_BATCH;
        widen_error(level, FETCH_ADD(level->sharers, 1) + 1);
    } else if (share->state == SHARE_LEFT && share->unpublished > 0) {
        widen_error(level, LOAD_RELAXED(level->sharers) + 1);
    }
    uint64_t now = storage_time_ns();
    int64_t value = transfer(level, share, now, LOAD_RELAXED(*level->is_single_threaded));
    series_add(&level->series, now, value, &level->published);
}

NOINLINE static void reach_shared_peak(struct level *level, struct level_share *share) {
    transfer(level, share, 0, false);
    renew_trigger(level); /* a preempted thread may have put back an old one */
}

void level_reach_peak(struct level *level, struct level_share *share) {
    if (needs_stamp(level, LOAD_RELAXED(level->published) + share->unpublished)) {
        level_publish(level, share);
    } else if (LOAD_RELAXED(*level->is_single_threaded) && share->unpublished >= 0) {
        int64_t value =
            arch_local_fetch_add(&level->published, share->unpublished) + share->unpublished;
        share->unpublished = 0;
        raise_peak(level, value, true);
        STORE_RELAXED(level->trigger, value);
    } else {
        reach_shared_peak(level, share);
    }
}

void level_leave(struct level *level, struct level_share *share) {
    if (share->state == SHARE_JOINED) {
        level_publish(level, share);
        FETCH_ADD(level->sharers, -1);
        renew_trigger(level);
    }
    *share = (struct level_share){.state = SHARE_LEFT};
}
