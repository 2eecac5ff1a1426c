#include "runtime/sources/heap/lifetimes/timers.h"

#include "runtime/base/arena.h"

struct timer *timer_chunks[MAX_TIMERS / TIMERS_PER_CHUNK];
static uint64_t unused; /* a count of changes, and below it the first timer's number */
static uint32_t made;

static uint64_t with_first(uint64_t head, uint32_t number) {
    return ((head >> 32) + 1) << 32 | number;
}

static uint32_t make_timer(void) {
    if (LOAD_RELAXED(made) >= MAX_TIMERS) return 0;
    uint32_t number = FETCH_ADD(made, 1) + 1;
    if (number >= MAX_TIMERS) return 0;
    if (timer_at(number)) return number;
    struct timer *none = NULL;
    struct timer *chunk = arena_allocate_inherited(TIMERS_PER_CHUNK * sizeof *chunk);
    if (!chunk) return 0;
    COMPARE_SWAP(timer_chunks[number / TIMERS_PER_CHUNK], none, chunk);
    return number;
}

uint32_t timer_take(void) {
    for (uint64_t head = LOAD_ACQUIRE(unused); (uint32_t)head;) {
        uint32_t number = (uint32_t)head;
        if (COMPARE_SWAP(unused, head,
                         with_first(head, LOAD_RELAXED(timer_at(number)->next_unused))))
            return number;
    }
    return make_timer();
}

void timer_give_back(uint32_t number) {
    uint64_t head = LOAD_RELAXED(unused);
    do STORE_RELAXED(timer_at(number)->next_unused, (uint32_t)head);
    while (!COMPARE_SWAP(unused, head, with_first(head, number)));
}
