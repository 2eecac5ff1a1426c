/* lifetimes.h: how long heap blocks lived, and what ended them. The runtime times a sample of each
 * site's blocks. Readers scale those to the site's exact number of frees, and from that work out
 * the metrics below. */
#pragma once
#include <stdint.h>

/* X(id, name, description, unit, flags), in the order of their columns. */
// clang-format off
#define LIFETIME_METRICS(X) \
    X(SHORT_LIVED_COUNT, "short_lived_count", \
      "blocks freed within 1,000 further allocations of their thread", COUNT, 0) \
    X(SHORT_LIVED_BYTES, "short_lived_bytes", "bytes of short-lived blocks", BYTES, METRIC_HIDDEN) \
    X(REGROWN_BYTES, "regrown_bytes", "bytes of blocks replaced by a larger one", BYTES, 0) \
    X(REGROWN_COUNT, "regrown_count", "blocks replaced by a larger one", COUNT, METRIC_HIDDEN)
// clang-format on

#define AS_COLUMN(id, ...) id,
enum lifetime_column { LIFETIME_METRICS(AS_COLUMN) LIFETIME_COLUMNS };
#undef AS_COLUMN

/* A lifetime is the number of allocations that a block's thread made while the block lived. Class 0
 * is none, class n up to 10^n, and the last has no limit. */
enum { LIFETIME_CLASSES = 8, SHORT_LIFETIME_CLASSES = 4 };

static inline uint32_t lifetime_class(uint64_t allocations) {
    uint32_t number = allocations != 0;
    for (uint64_t limit = 10; allocations > limit && number < LIFETIME_CLASSES - 1; limit *= 10)
        number++;
    return number;
}

/* What took a freed block's place. Only REPLACED_BY_REALLOC is certain: see model/load/regrowth.c.
 */
enum replacement {
    REPLACED_BY_NOTHING,
    REPLACED_BY_REALLOC,   /* a larger block */
    REPLACED_BY_LARGER,    /* one that the same code had just allocated */
    REPLACED_BY_NO_LARGER, /* the same */
    REPLACED_BY_OTHER,     /* a larger one that other code near the free had just allocated */
};

/* The timed blocks of one site that ended alike. Each thread that freed some has its own record. */
struct timed_blocks_record {
    uint32_t site;        /* its index in TABLE_SITES, counted in sites; last */
    uint32_t freed_at;    /* node; 0 if unknown */
    uint32_t replaced_at; /* node: where the replacement was allocated, or 0 */
    uint8_t lifetime;     /* its class */
    uint8_t replacement;  /* enum replacement */
    uint8_t is_temporary; /* as temp_count has it: their own thread freed them, in class 0 */
    uint8_t reserved;
    /* Two bounds on how many of the site's blocks were alive together with a short-lived one: the
     * most that were alive at its birth, and the most that were born during its life. */
    uint16_t most_alive, most_born;
    uint32_t samples;
    /* Each sample is weighted by the inverse of its chance. */
    uint64_t count, bytes, new_bytes;
    uint64_t largest; /* of the replacements, if they are larger; otherwise of the blocks */
};
