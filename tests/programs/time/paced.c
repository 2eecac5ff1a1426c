/* Work that keeps in step with the kernel's tick, or mixes user and system time. The argument
 * chooses which. It prints the processor time of each part, by the kernel's own clock. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../common/burn.h"

enum { US = 1000, MS = 1000000, FRAMES = 400 };

static int zeros;
static char buffer[1 << 20];

static int64_t reading; /* of the processor clock; it spans the gaps between parts too */

#define WORK(name, step)                                                                          \
    static int64_t name##_ns;                                                                     \
    SITE void name(int64_t ns) {                                                                  \
        cpu_step_ns(&reading);                                                                    \
        for (int64_t end = name##_ns + ns; name##_ns < end; name##_ns += cpu_step_ns(&reading)) { \
            step;                                                                                 \
        }                                                                                         \
    }
#define SPIN \
    for (int i = 0; i < 50000; i++) __asm__ volatile("")
#define TELL(name) printf(#name " %lld\n", (long long)name##_ns)

static inline __attribute__((always_inline)) void fault_pages(void) {
    madvise(buffer + (-(uintptr_t)buffer & 0xffff), 1 << 18, MADV_DONTNEED);
    for (size_t i = 0; i < 1 << 18; i += 4096) ((volatile char *)buffer)[i + (1 << 16)] = 1;
}

WORK(computes, SPIN)
WORK(computes_more, SPIN; keep(buffer))
WORK(batch, SPIN; keep(&zeros))
WORK(reads_large, CHECK(read(zeros, buffer, sizeof buffer) > 0))
WORK(reads_small, for (int i = 0; i < 10; i++) CHECK(read(zeros, buffer, 1 << 16) > 0))
WORK(calls_unhooked, CHECK(syscall(SYS_pread64, zeros, buffer, 1 << 18, 0) > 0))
WORK(asks_clock, for (int i = 0; i < 2000; i++) __asm__ volatile(""))
WORK(faults, fault_pages())

/* Each frame begins `phase` hundredths of a tick after one. */
static void pace_at(int phase, void (*first)(int64_t), void (*second)(int64_t)) {
    struct timespec tick;
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    int64_t before = clock_ns(CLOCK_MONOTONIC_COARSE);
    while (clock_ns(CLOCK_MONOTONIC_COARSE) == before) continue;
    int64_t due = clock_ns(CLOCK_MONOTONIC) + tick.tv_nsec * phase / 100;
    reading = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int frame = 0; frame < FRAMES; frame++) {
        while (due < clock_ns(CLOCK_MONOTONIC)) due += tick.tv_nsec;
        CHECK(clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
                              &(struct timespec){due / 1000000000, due % 1000000000}, NULL) == 0);
        first(tick.tv_nsec / 10);
        second(tick.tv_nsec / 5);
    }
    batch(100 * MS);
}

/* Each frame begins just after a tick, and is over before the next. */
static void pace(void (*first)(int64_t), void (*second)(int64_t)) { pace_at(5, first, second); }

static void mix(void) {
    reading = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < 1000; i++) {
        computes(400 * US);
        faults(300 * US);
        reads_small(200 * US);
        calls_unhooked(300 * US);
    }
}

static pthread_barrier_t all_there;

SITE void *in_crowd(void *unused) {
    pthread_barrier_wait(&all_there);
    for (int i = 0; i < 10; i++) {
        for (int j = 0; j < 200000; j++) __asm__ volatile("");
        CHECK(poll(NULL, 0, 1) == 0);
    }
    pthread_barrier_wait(&all_there);
    return unused;
}

/* Prints the pages that count against the locked-memory limit while all the threads live. */
static void crowd(void) {
    enum { THREADS = 600 };
    pthread_t threads[THREADS];
    pthread_barrier_init(&all_there, NULL, THREADS + 1);
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], NULL, in_crowd, NULL) == 0);
    pthread_barrier_wait(&all_there);
    FILE *status = fopen("/proc/self/status", "r");
    for (char line[256]; fgets(line, sizeof line, status);)
        if (!strncmp(line, "VmPin:", 6)) printf("pinned_kib %ld\n", atol(line + 6));
    fclose(status);
    pthread_barrier_wait(&all_there);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    printf("process %lld\n", (long long)clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

int main(int count, char **words) {
    CHECK(count == 2 && (zeros = open("/dev/zero", O_RDONLY)) == 3);
    if (!strcmp(words[1], "user")) pace(computes, computes_more);
    if (!strcmp(words[1], "large-reads")) pace(computes, reads_large);
    if (!strcmp(words[1], "small-reads")) pace(computes, reads_small);
    if (!strcmp(words[1], "unhooked")) pace(calls_unhooked, calls_unhooked);
    if (!strcmp(words[1], "quick-calls")) pace(asks_clock, asks_clock);
    if (!strcmp(words[1], "across-ticks")) pace_at(93, reads_small, reads_large);
    if (!strcmp(words[1], "mixed")) mix();
    if (!strcmp(words[1], "crowd")) crowd();
    CHECK(dup(zeros) == 4);
    TELL(computes), TELL(computes_more), TELL(batch), TELL(reads_large), TELL(reads_small);
    TELL(calls_unhooked), TELL(faults), TELL(asks_clock), TELL(stalled);
    return 0;
}
