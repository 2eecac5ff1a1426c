/* heap_metrics.h: a heap's metrics, and what an allocation and a free do to them.
 *
 * To copy every site's counters at each new peak would be slow, so each site saves its part of the
 * peak lazily. Its counters are stamped with the peak that stood when they last changed. If a
 * higher peak has come since, they still hold what they held at that peak, and save it before they
 * change. A reader that finds an old stamp takes the current values instead.
 *
 * Context:  the thread context that owns the site counters and the thread delta.
 * Ordering: Only that context writes them. It loads the gauge's peak relaxed, as a peak only rises.
 *           The saved values, the stamp and the change are stored in that order, with signal fences
 *           between, so the file is consistent wherever the process is killed. The gauge rises
 * after an allocation is counted and falls before a free is, so a peak never includes bytes that no
 * site holds. */
#pragma once
#include "runtime/profile/gauge.h"
#include "runtime/profile/sites.h"

enum heap_column {
    ALLOC_COUNT,
    ALLOC_BYTES,
    FREED_COUNT,
    FREED_BYTES,
    PEAK_COUNT,
    PEAK_BYTES,
    PEAK_STAMP,
    TEMP_COUNT,
};

/* A count and its bytes change in one store, so not even a kill separates them. */
typedef uint64_t count_and_bytes __attribute__((vector_size(16), may_alias));

/* `heap` is NULL for the malloc heap. 0 if there is no room. */
cairn_group heap_metrics_declare(const char *event, const char *heap, struct gauge *gauge);
/* Marks the figures as estimates, from one sample in about `period` bytes if that is not 0. */
void heap_metrics_mark_sampled(cairn_group group, uint64_t period);

ALWAYS_INLINE uint32_t size_class(uint64_t size) {
    uint32_t bits = 63 ^ (uint32_t)__builtin_clzll((size - (size != 0)) | 7);
    return (uint32_t)smaller(bits - 2, SIZE_CLASSES - 1);
}

ALWAYS_INLINE count_and_bytes *heap_metrics_pair(struct site_counters *counters,
                                                 enum heap_column count) {
    return (count_and_bytes *)&counters->columns[count];
}

ALWAYS_INLINE void heap_metrics_save_peak(int64_t current, struct site_counters *counters) {
    uint64_t peak = (uint64_t)current;
    if (LIKELY(counters->columns[PEAK_STAMP] == peak)) return;
    *heap_metrics_pair(counters, PEAK_COUNT) =
        *heap_metrics_pair(counters, ALLOC_COUNT) - *heap_metrics_pair(counters, FREED_COUNT);
    SIGNAL_FENCE();
    counters->columns[PEAK_STAMP] = peak;
    SIGNAL_FENCE();
}

/* The caller raises the gauge afterwards. */
ALWAYS_INLINE void heap_metrics_credit_allocation(const struct gauge *gauge,
                                                  struct site_counters *counters, uint64_t count,
                                                  uint64_t size) {
    heap_metrics_save_peak(LOAD_RELAXED(gauge->peak), counters);
    *heap_metrics_pair(counters, ALLOC_COUNT) += (count_and_bytes){count, size};
}

ALWAYS_INLINE void heap_metrics_allocate(struct gauge *gauge, struct thread_delta *delta,
                                         struct site_counters *counters, uint64_t count,
                                         uint64_t size) {
    heap_metrics_credit_allocation(gauge, counters, count, size);
    gauge_rise(gauge, delta, size);
}

/* The caller has lowered the gauge already. */
ALWAYS_INLINE void heap_metrics_credit_free(const struct gauge *gauge,
                                            struct site_counters *counters, uint64_t count,
                                            uint64_t size, bool is_temporary) {
    heap_metrics_save_peak(LOAD_RELAXED(gauge->peak), counters);
    *heap_metrics_pair(counters, FREED_COUNT) += (count_and_bytes){count, size};
    counters->columns[TEMP_COUNT] += is_temporary ? count : 0;
}

ALWAYS_INLINE void heap_metrics_free(struct gauge *gauge, struct thread_delta *delta,
                                     struct site_counters *counters, uint64_t count, uint64_t size,
                                     bool is_temporary) {
    gauge_fall(gauge, delta, size);
    heap_metrics_credit_free(gauge, counters, count, size, is_temporary);
}

/* So many blocks of so many bytes in all, and the site counters that they belong to. */
struct heap_change {
    struct site_counters *counters;
    uint64_t count, size;
};

/* A free and an allocation as one change. Both sites go by one reading of the peak, so
 * another thread's peak in the middle of this holds the block once, and not twice or not at all. */
ALWAYS_INLINE void heap_metrics_resize(struct gauge *gauge, struct thread_delta *delta,
                                       struct heap_change from, struct heap_change to,
                                       bool is_temporary) {
    if (to.size < from.size) gauge_fall(gauge, delta, from.size - to.size);
    int64_t peak = LOAD_RELAXED(gauge->peak);
    heap_metrics_save_peak(peak, from.counters);
    heap_metrics_save_peak(peak, to.counters);
    *heap_metrics_pair(from.counters, FREED_COUNT) += (count_and_bytes){from.count, from.size};
    from.counters->columns[TEMP_COUNT] += is_temporary ? from.count : 0;
    *heap_metrics_pair(to.counters, ALLOC_COUNT) += (count_and_bytes){to.count, to.size};
    if (to.size > from.size) gauge_rise(gauge, delta, to.size - from.size);
}

/* A thread's latest allocation. Another thread may have freed it and been given the address, but
 * then that block has one of the other thread's sites. */
struct last_block {
    uintptr_t address;
    site_id site;
};

ALWAYS_INLINE bool last_block_is(const struct last_block *last, uintptr_t address, site_id site) {
    return !((address ^ last->address) | (site ^ last->site)); /* a branch would be a guess */
}
