/* gauge.h: a quantity that rises and falls, such as the bytes on a heap, with its peak and history.
 *
 * Each thread keeps its recent changes to itself, and publishes them when they reach GAUGE_BATCH
 * or a new peak, so threads rarely write a shared line. With one thread nothing is hidden, and the
 * peak is exact. Tell the level of a rise after the site counters, and of a fall before them: a
 * peak then never counts what the site counters have let go. Context: the thread context that owns
 * the share. */
#pragma once
#include "runtime/profile/metrics.h"
#include "runtime/profile/series.h"

enum { GAUGE_BATCH = 32 << 10 };

struct __attribute__((aligned(CACHE_LINE))) gauge {
    int64_t peak;
    int64_t trigger; /* a higher level is a new peak; with many threads, a little above the last */
    int64_t next_stamp;
    struct group_record *record;
    const char *is_single_threaded;
    uint32_t thread_count;
    int64_t published __attribute__((aligned(CACHE_LINE)));
    struct series series;
};

/* One thread's part. All zeros has not taken part yet. */
struct thread_delta {
    int64_t unpublished, batch;
    enum { DELTA_NEW, DELTA_JOINED, DELTA_LEFT } state;
};

void gauge_start(struct gauge *gauge, cairn_group group);
void gauge_publish(struct gauge *gauge, struct thread_delta *delta);
void gauge_reach_peak(struct gauge *gauge, struct thread_delta *delta);
/* At a thread's end. Whatever it does later is published at once. */
void gauge_leave(struct gauge *gauge, struct thread_delta *delta);

ALWAYS_INLINE void gauge_rise(struct gauge *gauge, struct thread_delta *delta, uint64_t amount) {
    int64_t unpublished = delta->unpublished += (int64_t)amount;
    if (UNLIKELY(unpublished > delta->batch))
        gauge_publish(gauge, delta);
    else if (LOAD_RELAXED(gauge->published) + unpublished > LOAD_RELAXED(gauge->trigger))
        gauge_reach_peak(gauge, delta);
}

/* The same, but false if that takes a call: a rise by 0 then does the rest. */
ALWAYS_INLINE bool gauge_rise_quietly(const struct gauge *gauge, struct thread_delta *delta,
                                      uint64_t amount) {
    int64_t unpublished = delta->unpublished += (int64_t)amount;
    return LIKELY(unpublished <= delta->batch) &&
           LOAD_RELAXED(gauge->published) + unpublished <= LOAD_RELAXED(gauge->trigger);
}

ALWAYS_INLINE void gauge_fall(struct gauge *gauge, struct thread_delta *delta, uint64_t amount) {
    delta->unpublished -= (int64_t)amount;
    if (UNLIKELY(delta->unpublished + delta->batch < 0)) gauge_publish(gauge, delta);
}

/* The same, or false and nothing done if it is time to publish. */
ALWAYS_INLINE bool gauge_fall_quietly(struct thread_delta *delta, uint64_t amount) {
    int64_t unpublished = delta->unpublished - (int64_t)amount;
    if (UNLIKELY(unpublished + delta->batch < 0)) return false;
    delta->unpublished = unpublished;
    return true;
}
