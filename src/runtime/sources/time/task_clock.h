/* task_clock.h: perf's task clock on one thread. Unlike a timer it does not wait for the kernel's
 * tick, so it also finds work that keeps in step with the tick. It samples user code only, since a
 * signal from inside the kernel would cut a wait short.
 * Context: inside cairn, on the clock's own thread. */
#pragma once
#include "runtime/os/perf.h"

/* From `process_start`. Returns the period that the clocks will have, which is near the one that is
 * wanted; or 0, with a remark in the profile, if they are forbidden. */
uint64_t task_clocks_start(uint64_t wanted_period_ns);

/* All zeros is closed. */
struct task_clock {
    struct os_ring ring;
    bool is_resting;       /* closed while the thread waits very often */
    uint64_t since, waits; /* when the count of its waits was last taken, and that count */
};

/* False, with a remark in the profile, if this thread gets none. */
bool task_clock_open(struct task_clock *clock);
void task_clock_close(struct task_clock *clock);
/* The samples since the last call. */
uint64_t task_clock_take(struct task_clock *clock);
/* At each sample and tick, and often while it rests: opens it anew, or lets it rest, as need be.
 * Returns whether it is open. */
bool task_clock_review(struct task_clock *clock);
