#include "runtime/sources/heap/lifetimes/schedule.h"

#include <string.h>

#include "runtime/sources/heap/lifetimes/timers.h"

enum {
    ALL_TIMED = 4096,
    SAMPLE_BITS = 8, /* a site alone gets 2^this samples for each doubling */
    SAMPLES_PER_LEVEL = 384,
    /* Early sites must leave samples for later ones, so crowding costs a site that is not busy at
     * most one level for each doubling of this many sites. */
    SITES_PER_SHARE = 32,
    REFILL = 32,
    MAX_LEVEL = 12,
    /* Past so many sites, a sample counts several times, and more so at a site that is not busy:
     * each then misses the caches, and adds a call path that has to be stored and named. */
    MANY_SITES = 2048,
    BUSY_SITE = 8192,
    COST_IF_BUSY = 4,
    COST_IF_RARE = 16,
    DOUBLINGS = SAMPLE_BITS + MAX_LEVEL + 2,
    SIZE_BANDS = 3,
    /* Crowding leaves a block at least its share of a sample for each 2^this bytes, as a few large
     * blocks may be most of what is regrown. */
    UNCROWDED_SIZE_BITS = 20,
    /* Past the first number of timers in use, each of the second halves what a site may add. */
    AMPLE_TIMERS = MAX_TIMERS / 4,
    TIMERS_PER_LEVEL = MAX_TIMERS / 16,
    MAX_THINNED_LEVEL = 16,
};

static struct __attribute__((aligned(CACHE_LINE))) {
    uint32_t first_blocks;
    uint32_t sites; /* about how many there are */
    uint32_t samples[SIZE_BANDS][DOUBLINGS];
} spent;

void schedule_start(void) { memset(&spent, 0, sizeof spent); }

/* Doubling n holds the ordinals that have n bits. */
static unsigned doubling_of(uint64_t ordinal) {
    return 63 ^ (unsigned)__builtin_clzll(2 * ordinal + 1);
}

static uint32_t *samples_of(uint64_t ordinal, uint64_t size) {
    return &spent.samples[(size > 1 << 10) + (size > 1 << 16)]
                         [smaller(doubling_of(ordinal), DOUBLINGS - 1)];
}

unsigned schedule_level(uint64_t ordinal, uint64_t size) {
    if (LOAD_RELAXED(spent.first_blocks) < ALL_TIMED) return 0;
    size_t alone = larger(doubling_of(ordinal), SAMPLE_BITS + 1) - (SAMPLE_BITS + 1);
    size_t crowding = LOAD_RELAXED(*samples_of(ordinal, size)) / SAMPLES_PER_LEVEL;
    if (ordinal < BUSY_SITE)
        crowding = smaller(crowding, doubling_of(LOAD_RELAXED(spent.sites) / SITES_PER_SHARE));
    crowding = smaller(crowding,
                       UNCROWDED_SIZE_BITS - smaller(doubling_of(size / 2), UNCROWDED_SIZE_BITS));
    return (unsigned)smaller(alone + crowding, MAX_LEVEL);
}

unsigned schedule_level_for_timer(uint64_t alive) {
    uint32_t in_use = timers_in_use();
    if (in_use < AMPLE_TIMERS) return 0;
    size_t bits = doubling_of(alive) + (in_use - AMPLE_TIMERS) / TIMERS_PER_LEVEL;
    return (unsigned)smaller(larger(bits, SAMPLE_BITS) - SAMPLE_BITS, MAX_THINNED_LEVEL);
}

/* Every thread reads these lines, and a store of the same value would still take them away. */
static void update(uint32_t *shared, size_t value) {
    if (LOAD_RELAXED(*shared) != value) STORE_RELAXED(*shared, (uint32_t)value);
}

void schedule_spend(site_id site, uint64_t ordinal, uint64_t size) {
    uint32_t sites = (uint32_t)larger(LOAD_RELAXED(spent.sites), site_in_file(site));
    update(&spent.sites, sites);
    if (LOAD_RELAXED(spent.first_blocks) < ALL_TIMED) {
        FETCH_ADD(spent.first_blocks, 1);
        return;
    }
    uint32_t *samples = samples_of(ordinal, size);
    uint32_t cost = ordinal < BUSY_SITE ? COST_IF_RARE : COST_IF_BUSY;
    size_t sum = LOAD_RELAXED(*samples) + (sites > MANY_SITES ? cost : 1);
    update(samples, smaller(sum, (size_t)MAX_LEVEL * SAMPLES_PER_LEVEL));
}

void schedule_refill(void) {
    for (size_t band = 0; band < SIZE_BANDS; band++)
        for (uint32_t *at = spent.samples[band]; at < spent.samples[band] + DOUBLINGS; at++)
            update(at, larger(LOAD_RELAXED(*at), REFILL) - REFILL);
}

/* Which half of the run of 2^(bit + 1) around the ordinal holds that run's sample. */
static uint64_t drawn_half(site_id site, uint64_t ordinal, unsigned bit) {
    uint64_t hash = hash_word((((ordinal >> bit) | 1) << 4 | bit) ^ (uint64_t)site << 36);
    return hash_word(hash ^ hash >> 32) >> 63;
}

bool schedule_draws(site_id site, uint64_t ordinal, unsigned from, unsigned to) {
    uint64_t misses = 0;
    for (unsigned bit = from; bit < to; bit++) {
        misses |= drawn_half(site, ordinal, bit) ^ (ordinal >> bit & 1);
        if (bit % 4 == 3 && misses) break; /* a test of each would be mispredicted too often */
    }
    return !misses;
}

static uint64_t drawn_around(site_id site, uint64_t ordinal, unsigned level) {
    uint64_t drawn = ordinal >> level << level;
    while (level--) drawn |= drawn_half(site, drawn, level) << level;
    return drawn;
}

uint16_t schedule_distance(site_id site, uint64_t ordinal, uint64_t size, uint8_t *level) {
    uint64_t next = ordinal + 1;
    *level = (uint8_t)schedule_level(next, size);
    uint64_t drawn = drawn_around(site, next, *level);
    if (drawn < next) drawn = drawn_around(site, next + ((uint64_t)1 << *level), *level);
    uint64_t next_doubling = (uint64_t)1 << doubling_of(next);
    if (drawn >= next_doubling) *level = 0;
    return (uint16_t)(smaller(drawn, next_doubling) - ordinal);
}
