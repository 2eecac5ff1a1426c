/* clock.h: what a thread context keeps for lifetimes, and the little that each allocation does to
 * it. Context: one thread context; other threads read only `now`, relaxed. */
#pragma once
#include "runtime/profile/sites.h"

enum { RECENT_SITES = 64 };

struct allocation_clock {
    uint64_t now; /* the number of allocations so far */
    /* One more than the level at which the allocation under way was drawn to be timed, or 0. */
    uint32_t drawn;
    struct lifetimes_context *context;
    /* The latest block of each site, unless that of another site has taken its place. */
    struct recent_block {
        uintptr_t address;
        uint64_t birth;
    } recent[RECENT_SITES];
};

ALWAYS_INLINE void clock_tick(struct allocation_clock *clock, uintptr_t address, site_id site) {
    uint64_t now = clock->now + 1;
    STORE_RELAXED(clock->now, now);
    clock->recent[site % RECENT_SITES].address = address;
    clock->recent[site % RECENT_SITES].birth = now;
}
