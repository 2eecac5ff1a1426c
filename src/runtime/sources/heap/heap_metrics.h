/* heap_metrics.h: a heap's metrics, and what an allocation and a free do to them.
 *
 * Each path's share of the peak is kept lazily. A tally is stamped with the peak that stood when it
 * last changed. If a higher peak has come since, the tally still holds what it held at that peak,
 * and saves it before it changes. Context: the lane that owns the tally and the share. */
#pragma once
#include "runtime/profile/gauge.h"
#include "runtime/profile/sites.h"

enum ledger_column {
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
cairn_group ledger_declare(const char *event, const char *heap, struct level *level);
/* Marks the figures as estimates, from one sample in about `period` bytes if that is not 0. */
void ledger_mark_sampled(cairn_group group, uint64_t period);

ALWAYS_INLINE uint32_t size_class(uint64_t size) {
    uint32_t bits = 63 ^ (uint32_t)__builtin_clzll((size - (size != 0)) | 7);
    return (uint32_t)smaller(bits - 2, SIZE_CLASSES - 1);
}

ALWAYS_INLINE count_and_bytes *ledger_pair(struct tally *tally, enum ledger_column count) {
    return (count_and_bytes *)&tally->columns[count];
}

ALWAYS_INLINE void ledger_save_share_of_peak(int64_t current, struct tally *tally) {
    uint64_t peak = (uint64_t)current;
    if (LIKELY(tally->columns[PEAK_STAMP] == peak)) return;
    *ledger_pair(tally, PEAK_COUNT) =
        *ledger_pair(tally, ALLOC_COUNT) - *ledger_pair(tally, FREED_COUNT);
    SIGNAL_FENCE();
    tally->columns[PEAK_STAMP] = peak;
    SIGNAL_FENCE();
}

/* The level is told afterwards. */
ALWAYS_INLINE void ledger_credit_allocation(const struct level *level, struct tally *tally,
                                            uint64_t count, uint64_t size) {
    ledger_save_share_of_peak(LOAD_RELAXED(level->peak), tally);
    *ledger_pair(tally, ALLOC_COUNT) += (count_and_bytes){count, size};
}

ALWAYS_INLINE void ledger_allocate(struct level *level, struct level_share *share,
                                   struct tally *tally, uint64_t count, uint64_t size) {
    ledger_credit_allocation(level, tally, count, size);
    level_rise(level, share, size);
}

/* The level has been told already. */
ALWAYS_INLINE void ledger_credit_free(const struct level *level, struct tally *tally,
                                      uint64_t count, uint64_t size, bool is_temporary) {
    ledger_save_share_of_peak(LOAD_RELAXED(level->peak), tally);
    *ledger_pair(tally, FREED_COUNT) += (count_and_bytes){count, size};
    tally->columns[TEMP_COUNT] += is_temporary ? count : 0;
}

ALWAYS_INLINE void ledger_free(struct level *level, struct level_share *share, struct tally *tally,
                               uint64_t count, uint64_t size, bool is_temporary) {
    level_fall(level, share, size);
    ledger_credit_free(level, tally, count, size, is_temporary);
}

/* So many blocks of so many bytes in all, and the tally that they belong to. */
struct ledger_entry {
    struct tally *tally;
    uint64_t count, size;
};

/* A free and an allocation as one change. Both tallies go by one reading of the peak, so another
 * thread's peak in the middle of this holds the block once, and not twice or not at all. */
ALWAYS_INLINE void ledger_resize(struct level *level, struct level_share *share,
                                 struct ledger_entry from, struct ledger_entry to,
                                 bool is_temporary) {
    if (to.size < from.size) level_fall(level, share, from.size - to.size);
    int64_t peak = LOAD_RELAXED(level->peak);
    ledger_save_share_of_peak(peak, from.tally);
    ledger_save_share_of_peak(peak, to.tally);
    *ledger_pair(from.tally, FREED_COUNT) += (count_and_bytes){from.count, from.size};
    from.tally->columns[TEMP_COUNT] += is_temporary ? from.count : 0;
    *ledger_pair(to.tally, ALLOC_COUNT) += (count_and_bytes){to.count, to.size};
    if (to.size > from.size) level_rise(level, share, to.size - from.size);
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
