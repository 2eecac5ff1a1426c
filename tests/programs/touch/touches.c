/* Touches known pages of known objects, from known functions and threads. The first argument names
 * the scene. What only the program can know is printed as "key value" lines. */
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "../common/site.h"

#define PAGE ((size_t)sysconf(_SC_PAGESIZE))
enum { LARGEST_PAGE = 64 << 10, HUGE_PAGE = 2 << 20 };

static char static_array[64 * LARGEST_PAGE] __attribute__((aligned(LARGEST_PAGE)));

/* Pages are counted from the first that lies wholly inside the object. */
static inline __attribute__((always_inline)) volatile char *page_of(void *object, size_t page) {
    return (char *)(((uintptr_t)object + PAGE - 1) & -PAGE) + page * PAGE;
}

#define TOUCHER(name)                                                                      \
    SITE static void name(void *object, size_t first, size_t count) {                      \
        for (size_t i = first; i < first + count; i++) page_of(object, i)[100] = __LINE__; \
    }
TOUCHER(touch_on_main)
TOUCHER(touch_on_worker)
TOUCHER(touch_again)

SITE static void read_then_write(void *object, size_t first, size_t count) {
    for (size_t i = first; i < first + count; i++) {
        char value = *page_of(object, i);
        *page_of(object, i) = value;
    }
}

static inline __attribute__((always_inline)) void *aligned_pages(size_t pages) {
    void *block = NULL;
    CHECK(posix_memalign(&block, PAGE, pages * PAGE) == 0);
    return block;
}

SITE static void *alloc_first(void) { return keep(aligned_pages(100)); }
SITE static void *alloc_second(void) { return keep(aligned_pages(200)); }
SITE static void *alloc_third(void) { return keep(aligned_pages(300)); }
SITE static void *alloc_for_kernel(void) { return keep(aligned_pages(80)); }
SITE static void *alloc_medium(void) { return keep(malloc(10 * 4096)); }
SITE static void *alloc_sized(size_t size) { return keep(malloc(size)); }
SITE static void *grow(void *block, size_t size) { return keep(realloc(block, size)); }

SITE static void *map_region(size_t size) {
    void *start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(start != MAP_FAILED);
    return keep(start);
}

static void *second, *third, *mapping;

static void *worker(void *unused) {
    printf("worker %d\n", gettid());
    touch_on_worker(second, 0, 20);
    touch_on_worker(third, 150, 150);
    touch_on_worker(mapping, 30, 7);
    touch_on_worker(static_array, 40, 5);
    touch_again(third, 0, 150);
    return unused;
}

static void run_thread(void *(*routine)(void *)) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void known(void) {
    printf("main %d\n", gettid());
    void *first = alloc_first();
    second = alloc_second();
    third = alloc_third();
    mapping = map_region(50 * PAGE);
    printf("third %ju\n", (uintmax_t)(uintptr_t)third);
    touch_on_main(first, 5, 10);
    read_then_write(first, 50, 3);
    touch_on_main(third, 0, 150);
    touch_on_main(mapping, 0, 12);
    touch_on_main(static_array, 1, 9);
    run_thread(worker);
    free(first); /* the others are measured at exit */

    int zero = open("/dev/zero", O_RDONLY);
    CHECK(read(zero, alloc_for_kernel(), 60 * PAGE) == (ssize_t)(60 * PAGE));
}

SITE static void deep_frame(void) {
    char frame[50 * 4096];
    for (size_t at = sizeof frame; at; at -= 4096) ((volatile char *)frame)[at - 1] = 1;
}

static void *deep_worker(void *unused) {
    deep_frame();
    return unused;
}

static void others(void) {
    touch_on_main(alloc_medium(), 0, 8 * 4096 / PAGE);
    deep_frame();
    run_thread(deep_worker);
    touch_on_main(sbrk((intptr_t)(8 * PAGE)), 0, 6);
    for (int i = 0; i < 100000; i++) keep(malloc(24));
}

static void reshaped(void) {
    char *region = map_region(100 * PAGE);
    CHECK(munmap(region + 40 * PAGE, 20 * PAGE) == 0);
    touch_on_main(region, 0, 40);
    touch_on_main(region, 60, 40);
    CHECK(munmap(region, 100 * PAGE) == 0);
    touch_again(map_region(100 * PAGE), 0, 30);

    void *block = alloc_sized(1000 * PAGE);
    touch_on_main(block, 0, 100);
    block = grow(block, 3000 * PAGE);
    touch_again(block, 0, 500);
    free(block);
}

static size_t pages_resident(void *start, size_t size) {
    static unsigned char pages[1 << 16];
    CHECK(mincore(start, size, pages) == 0);
    size_t count = 0;
    for (size_t i = 0; i < size / PAGE; i++) count += pages[i] & 1;
    return count;
}

static void huge(void) {
    CHECK(prctl(PR_SET_THP_DISABLE, 0, 0, 0, 0) == 0);
    char *block = NULL;
    size_t size = (size_t)16 * HUGE_PAGE;
    CHECK(posix_memalign((void **)&block, HUGE_PAGE, size) == 0);
    madvise(block, size, MADV_HUGEPAGE);
    touch_on_main(block, 0, (size_t)4 * HUGE_PAGE / PAGE);
    touch_on_main(block + (size_t)10 * HUGE_PAGE, 7, 1);
    printf("resident %zu\n", pages_resident(block, size) * PAGE);
}

enum { RACERS = 4, ROUNDS = 300 };

static void *racer(void *unused) {
    for (size_t round = 0; round < ROUNDS; round++) {
        size_t size = (40 + round % 300) * PAGE;
        void *block = round % 2 ? alloc_sized(size) : map_region(size);
        touch_on_worker(block, 10, 5);
        if (round % 2)
            free(block);
        else
            munmap(block, size);
    }
    return unused;
}

static void racing(void) {
    pthread_t threads[RACERS];
    for (int i = 0; i < RACERS; i++) CHECK(pthread_create(&threads[i], NULL, racer, NULL) == 0);
    for (int i = 0; i < RACERS; i++) pthread_join(threads[i], NULL);
}

static volatile sig_atomic_t traps;
static void count_trap(int number) { traps += number == SIGTRAP; }

static void trapping(void) {
    void *block = alloc_third();
    signal(SIGTRAP, count_trap);
    touch_on_main(block, 0, 50);
    raise(SIGTRAP);
    sigset_t all, pending;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    touch_on_main(block, 50, 50);
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGTRAP));
    sigprocmask(SIG_UNBLOCK, &all, NULL);
    for (int number = 1; number < NSIG; number++) signal(number, SIG_DFL);
    touch_on_main(block, 100, 50);
    CHECK(traps == 1);
}

static void forking(void) {
    void *block = alloc_first();
    touch_on_main(block, 0, 10);
    if (fork() == 0) {
        touch_on_worker(alloc_second(), 0, 30);
        exit(0);
    }
    int status = 1;
    CHECK(wait(&status) > 0 && status == 0);
    touch_again(block, 0, 10); /* these fault again, since fork made them read-only */
}

static void killed(void) {
    touch_on_main(alloc_first(), 0, 10);
    raise(SIGKILL);
}

/* As NumPy does, which cuts the block's area in three. */
static void advised(void) {
    void *block = alloc_sized(20000 * PAGE);
    CHECK(madvise((void *)page_of(block, 10), 15000 * PAGE, MADV_RANDOM) == 0);
    touch_on_main(block, 0, 19000);
}

/* To mincore, these pages look as they would in swap. */
static void evicted(void) {
    void *block = alloc_sized(1000 * PAGE);
    touch_on_main(block, 0, 900);
    CHECK(madvise((void *)page_of(block, 10), 500 * PAGE, MADV_DONTNEED) == 0);
}

static void many(void) { touch_on_main(alloc_sized(20000 * PAGE), 0, 19000); }

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"known", known},     {"others", others},  {"reshaped", reshaped},
                  {"huge", huge},       {"racing", racing},  {"trapping", trapping},
                  {"forking", forking}, {"killed", killed},  {"many", many},
                  {"advised", advised}, {"evicted", evicted}};
    CHECK(count == 2 && prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0) == 0);
    mallopt(M_MMAP_THRESHOLD, 128 << 10); /* so that a large block never reuses resident memory */
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (strcmp(arguments[1], scenes[i].name) != 0) continue;
        scenes[i].play();
        return 0;
    }
    return 2;
}
