/* timers.h: the birth of each block that is being timed. The block's entry in the side table holds
 * the timer's number in place of a site. A forked child keeps the timers, as it keeps that table.
 *
 * Context:  any, lock-free.
 * Ordering: A timer belongs to whichever thread holds its block. Unused ones form a stack, whose
 *           head counts its changes, so that a stale compare-and-swap fails. Chunks are installed
 *           by compare-and-swap, and never freed. */
#pragma once
#include "runtime/profile/sites.h"

enum { MAX_TIMERS = 1 << 16, TIMERS_PER_CHUNK = 256 };

/* Counts one thread's allocations, and outlasts the thread. */
struct thread_clock {
    const uint64_t *now; /* in the thread context, until another thread takes that over */
    uint64_t end;
    uint64_t timers; /* those that read it, and those that other threads have stopped */
};

struct timer {
    site_id site;
    uint32_t next_unused;
    uint64_t birth;
    /* These two are gone if the site is inherited. */
    const struct thread_clock *clock;
    const struct site_counters *counters;
    uint32_t ordinal; /* the site's count of allocations at the birth, cut to 32 bits */
    uint16_t alive;   /* how many of the site's blocks were, with this one */
    uint8_t level;    /* its chance was one in 2^level */
};

extern INTERNAL struct timer *timer_chunks[MAX_TIMERS / TIMERS_PER_CHUNK];

/* 0 if there is none left. */
uint32_t timer_take(void);
void timer_give_back(uint32_t number);
uint32_t timers_in_use(void);
/* Takes them all back, when the side table has been emptied. No other thread may be in cairn. */
void timers_forget(void);

ALWAYS_INLINE struct timer *timer_at(uint32_t number) {
    struct timer *chunk = LOAD_ACQUIRE(timer_chunks[number / TIMERS_PER_CHUNK]);
    return chunk ? &chunk[number % TIMERS_PER_CHUNK] : NULL;
}
