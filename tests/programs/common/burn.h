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

/* The inner loop inlines no call: whether that would be the hot function depends on the CPU. */
static inline __attribute__((always_inline)) void burn(int64_t milliseconds) {
    int64_t end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + milliseconds * 1000000;
    while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
        for (int i = 0; i < 100000; i++) __asm__ volatile("");
}
