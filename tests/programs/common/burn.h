/* burn.h: using a known amount of processor time, by the kernel's own clock. */
#pragma once
#include <stdint.h>
#include <time.h>

#include "site.h"

static inline int64_t clock_ns(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* While a host holds a virtual machine's core, the clock of the thread on it runs on, but the
 * thread takes no samples. Such a leap is no work done, so it is kept here. Tests allow for cairn
 * to charge it to any function. */
static int64_t stalled_ns __attribute__((unused));

/* The time that this thread has really run since `*reading`, which must be recent, and is renewed.
 */
static inline int64_t cpu_step_ns(int64_t *reading) {
    enum { LONGEST_STEP_NS = 2000000 };
    int64_t step = clock_ns(CLOCK_THREAD_CPUTIME_ID) - *reading;
    *reading += step;
    if (step <= LONGEST_STEP_NS) return step;
    __atomic_fetch_add(&stalled_ns, step - LONGEST_STEP_NS, __ATOMIC_RELAXED);
    return LONGEST_STEP_NS;
}

/* The inner loop inlines no call: whether that would be the hot function depends on the CPU. */
static inline __attribute__((always_inline)) void burn(int64_t milliseconds) {
    int64_t reading = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int64_t left = milliseconds * 1000000; left > 0; left -= cpu_step_ns(&reading))
        for (int i = 0; i < 100000; i++) __asm__ volatile("");
}
