#include "runtime/sources/heap/lifetimes/timers.h"

#include "runtime/base/arena.h"

struct timer *timer_chunks[MAX_TIMERS / TIMERS_PER_CHUNK];

static struct __attribute__((aligned(CACHE_LINE))) {
    uint64_t unused; /* from the top: a count of changes, the stack's depth, its first timer */
    uint32_t made;
} timers;

static uint16_t first_of(uint64_t head) { return (uint16_t)head; }
static uint16_t depth_of(uint64_t head) { return (uint16_t)(head >> 16); }

static uint64_t changed(uint64_t head, int step, uint32_t first) {
    return ((head >> 32) + 1) << 32 | (uint64_t)(depth_of(head) + step) << 16 | first;
}

static uint32_t make_timer(void) {
    if (LOAD_RELAXED(timers.made) >= MAX_TIMERS) return 0;
    uint32_t number = FETCH_ADD(timers.made, 1) + 1;
    if (number >= MAX_TIMERS) return 0;
    if (timer_at(number)) return number;
    struct timer *none = NULL;
    struct timer *chunk = arena_allocate_inherited(TIMERS_PER_CHUNK * sizeof *chunk);
    if (!chunk) return 0;
    COMPARE_SWAP(timer_chunks[number / TIMERS_PER_CHUNK], none, chunk);
    return number;
}

uint32_t timer_take(void) {
    for (uint64_t head = LOAD_ACQUIRE(timers.unused); first_of(head);) {
        uint32_t number = first_of(head);
        if (COMPARE_SWAP(timers.unused, head,
                         changed(head, -1, LOAD_RELAXED(timer_at(number)->next_unused))))
            return number;
    }
    return make_timer();
}

void timer_give_back(uint32_t number) {
    uint64_t head = LOAD_RELAXED(timers.unused);
    do STORE_RELAXED(timer_at(number)->next_unused, first_of(head));
    while (!COMPARE_SWAP(timers.unused, head, changed(head, 1, number)));
}

void timers_forget(void) { timers = (__typeof__(timers)){0}; }

uint32_t timers_in_use(void) {
    uint32_t unused = depth_of(LOAD_ACQUIRE(timers.unused));
    return LOAD_RELAXED(timers.made) - unused;
}
