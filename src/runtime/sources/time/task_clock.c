#include "runtime/sources/time/task_clock.h"

#include <errno.h>

#include "format/events.h"
#include "runtime/os/signals.h"
#include "runtime/util/text.h"

enum { TASK_CLOCK = 1, SHORTEST_PERIOD_NS = 250000, MIN_ALLOWANCE = 64 };
enum { MAX_WAITS_A_SECOND = 5000, MIN_WINDOW_NS = 20000000, MIN_REST_NS = 100000000 };

static struct {
    struct cairn_perf_event event;
    uint64_t open_count, max_count;
    bool has_remarked;
} clocks;

static void remark(int failure) {
    if (__atomic_exchange_n(&clocks.has_remarked, true, __ATOMIC_RELAXED)) return;
    char buffer[400];
    struct text text = text_in(buffer, sizeof buffer);
    text_add(&text, "time was sampled at the kernel's ticks, which can miss or overrate work that "
                    "is paced by a clock. Perf's task clock would not, but ");
    text_add(&text, os_ring_advice(&clocks.event, failure));
    cairn_note(CAIRN_REMARK, buffer);
}

/* Programs repeat their work in round times, and a round period would always meet the same part of
 * it. This ratio spreads samples evenly over the usual cycles from 0.1 to 100 ms. */
static uint64_t off_the_beat(uint64_t period_ns) { return period_ns * 9569 / 10000; }

uint64_t task_clocks_start(uint64_t wanted_period_ns) {
    clocks = (__typeof__(clocks)){
        .event = {.type = PERF_KIND_SOFTWARE,
                  .config = TASK_CLOCK,
                  .period = off_the_beat(larger(wanted_period_ns, SHORTEST_PERIOD_NS))},
        .max_count = os_small_rings_to_spare()};
    int failure = os_ring_signals_are_prompt() ? os_ring_try(&clocks.event) : ETIME;
    if (failure) remark(failure);
    return failure ? 0 : clocks.event.period;
}

/* The signals of threads that block them wait in one queue, which all of them must not fill. */
static int open_ring(struct os_ring *ring) {
    uint64_t allowance = os_interrupts_capacity() / (8 * LOAD_RELAXED(clocks.open_count));
    os_signal_mask mask = os_signals_block();
    int failure = os_small_ring_open(ring, &clocks.event, larger(allowance, MIN_ALLOWANCE));
    os_signals_restore(mask);
    return failure;
}

bool task_clock_open(struct task_clock *clock) {
    clock->is_resting = false;
    if (!clock->since) clock->since = os_monotonic_ns();
    int failure =
        FETCH_ADD(clocks.open_count, 1) < clocks.max_count ? open_ring(&clock->ring) : ENOMEM;
    if (!failure) return true;
    FETCH_ADD(clocks.open_count, -1);
    remark(failure);
    return false;
}

void task_clock_close(struct task_clock *clock) {
    clock->is_resting = false;
    if (!clock->ring.memory) return;
    os_ring_close(&clock->ring);
    FETCH_ADD(clocks.open_count, -1);
}

uint64_t task_clock_take(struct task_clock *clock) {
    uint64_t before = clock->ring.taken;
    os_ring_skip(&clock->ring, &clocks.event);
    return clock->ring.taken - before;
}

/* The kernel sets a hardware timer whenever a thread with a task clock gets or leaves a processor,
 * which takes microseconds in a virtual machine. A thread that waits that often runs at all times
 * of the tick anyway. */
static bool should_rest(struct task_clock *clock) {
    uint64_t now = os_monotonic_ns();
    uint64_t elapsed = now - clock->since;
    if (elapsed < (clock->is_resting ? MIN_REST_NS : MIN_WINDOW_NS)) return clock->is_resting;
    uint64_t waits = os_thread_waits();
    uint64_t rate = waits > clock->waits ? (waits - clock->waits) * 1000000000 / elapsed : 0;
    clock->since = now;
    clock->waits = waits;
    return rate > (clock->is_resting ? MAX_WAITS_A_SECOND / 2 : MAX_WAITS_A_SECOND);
}

bool task_clock_review(struct task_clock *clock) {
    const struct os_ring *ring = &clock->ring;
    if (!ring->memory && !clock->is_resting) return false;
    bool rests = should_rest(clock);
    if (!rests && ring->memory && ring->taken < ring->allowance - ring->allowance / 8) return true;
    task_clock_close(clock);
    clock->is_resting = rests;
    return !rests && task_clock_open(clock);
}
