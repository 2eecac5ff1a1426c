/* gauge.h: a quantity that rises and falls, such as the bytes on a heap, with its peak and history.
 *
 * Each thread keeps its recent changes to itself, and publishes them when they reach LEVEL_BATCH
 * or a new peak, so threads rarely write a shared line. With one thread nothing is hidden, and the
 * peak is exact. Tell the level of a rise after the tallies, and of a fall before them: a peak then
 * never counts what the tallies have let go. Context: the lane that owns the share. */
#pragma once
#include "runtime/profile/metrics.h"
#include "runtime/profile/series.h"

enum { LEVEL_BATCH = 32 << 10 };

struct __attribute__((aligned(CACHE_LINE))) level {
    int64_t peak;
    int64_t trigger; /* a higher level is a new peak; with many threads, a little above the last */
    int64_t next_stamp;
    struct group_record *record;
    const char *is_single_threaded;
    uint32_t sharers;
    int64_t published __attribute__((aligned(CACHE_LINE)));
    struct series series;
};

/* One thread's part. All zeros has not taken part yet. */
struct level_share {
    int64_t unpublished, batch;
    enum { SHARE_NEW, SHARE_JOINED, SHARE_LEFT } state;
};

void level_start(struct level *level, cairn_group group);
void level_publish(struct level *level, struct level_share *share);
void level_reach_peak(struct level *level, struct level_share *share);
/* At a thread's end. Whatever it does later is published at once. */
void level_leave(struct level *level, struct level_share *share);

ALWAYS_INLINE void level_rise(struct level *level, struct level_share *share, uint64_t amount) {
    int64_t unpublished = share->unpublished += (int64_t)amount;
    if (UNLIKELY(unpublished > share->batch))
        level_publish(level, share);
    else if (LOAD_RELAXED(level->published) + unpublished > LOAD_RELAXED(level->trigger))
        level_reach_peak(level, share);
}

/* The same, but false if that takes a call: a rise by 0 then does the rest. */
ALWAYS_INLINE bool level_rise_quietly(const struct level *level, struct level_share *share,
                                      uint64_t amount) {
    int64_t unpublished = share->unpublished += (int64_t)amount;
    return LIKELY(unpublished <= share->batch) &&
           LOAD_RELAXED(level->published) + unpublished <= LOAD_RELAXED(level->trigger);
}

ALWAYS_INLINE void level_fall(struct level *level, struct level_share *share, uint64_t amount) {
    share->unpublished -= (int64_t)amount;
    if (UNLIKELY(share->unpublished + share->batch < 0)) level_publish(level, share);
}

/* The same, or false and nothing done if it is time to publish. */
ALWAYS_INLINE bool level_fall_quietly(struct level_share *share, uint64_t amount) {
    int64_t unpublished = share->unpublished - (int64_t)amount;
    if (UNLIKELY(unpublished + share->batch < 0)) return false;
    share->unpublished = unpublished;
    return true;
}
