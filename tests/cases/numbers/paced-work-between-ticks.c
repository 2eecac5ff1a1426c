// A paced loop works for 1 ms in every 20 ms, a multiple of the kernel's tick, and so can miss
// every tick. Its 100 ms belong to it, and not to the batch job that follows.
// event: CPUTIME
// needs: perf events
// wall-clock: a stall can count as processor time
// alone: it measures time
// expect: mix_audio cpu_time 50000000..160000000
// expect: write_archive cpu_time 60000000..150000000
#include <stdio.h>
#include <time.h>

#define FRAME __attribute__((noipa))

static long long read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static inline __attribute__((always_inline)) void compute_for(long long ns) {
    long long end = read_clock(CLOCK_THREAD_CPUTIME_ID) + ns;
    while (read_clock(CLOCK_THREAD_CPUTIME_ID) < end)
        for (volatile int i = 0; i < 2000; i++) continue;
}

FRAME void mix_audio(void) { compute_for(1000000); }
FRAME void write_archive(void) { compute_for(100000000); }

int main(void) {
    /* Any program may start in this phase; this one makes sure of it. */
    for (long long before = read_clock(CLOCK_MONOTONIC_COARSE);
         read_clock(CLOCK_MONOTONIC_COARSE) == before;)
        continue;
    long long due = read_clock(CLOCK_MONOTONIC) + 20300000;
    for (int frame = 0; frame < 100; frame++, due += 20000000) {
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                        &(struct timespec){due / 1000000000, due % 1000000000}, NULL);
        mix_audio();
    }
    write_archive();
    puts("100 frames mixed");
    return 0;
}
