/* gauge.h: a quantity that rises and falls, such as the bytes on a heap, with its peak and
 * history.
 *
 * Each thread context sums its recent changes in a thread delta, and publishes them when they
 * reach GAUGE_BATCH or a new peak, so threads rarely write a shared cache line. With one thread
 * the peak is exact; with more, the profile records how far off it may be.
 *
 * Context: the thread context that owns the delta; lock-free. Ordering: report a rise after
 * updating the site counters, and a fall before, so that a peak never counts what they have let
 * go. The peak is raised by compare-and-swap, first in the file; `published` needs only to be
 * atomic. */
#pragma once
#include "runtime/profile/metrics.h"
#include "runtime/profile/series.h"

enum { GAUGE_BATCH = 32 << 10 };

struct __attribute__((aligned(CACHE_LINE))) gauge {
    int64_t peak;
    int64_t trigger; /* a higher value is a new peak; with many threads, a little above the last */
    int64_t next_stamp; /* from this value up, a new peak has its time noted */
    struct group_record *record;
    const char *is_single_threaded;
    uint32_t thread_count;
    int64_t published __attribute__((aligned(CACHE_LINE)));
    struct series series;
};

/* All zeros is one that has not joined the gauge yet. */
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

/* The same with no call. If it gives false, a gauge_rise by 0 must follow. */
ALWAYS_INLINE bool gauge_try_rise(const struct gauge *gauge, struct thread_delta *delta,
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
ALWAYS_INLINE bool gauge_try_fall(struct thread_delta *delta, uint64_t amount) {
    int64_t unpublished = delta->unpublished - (int64_t)amount;
    if (UNLIKELY(unpublished + delta->batch < 0)) return false;
    delta->unpublished = unpublished;
    return true;
}
