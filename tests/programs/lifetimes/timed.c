/* Allocates in the way that the arguments name, and times every block itself. It prints, for each
 * function that allocated and each that freed, how many blocks were in each class of lifetime. */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../../../include/cairn/cairn.h"

#define FRAME __attribute__((noinline, noipa))
#define OBTAIN(size) born(malloc(size), __func__)
#define RELEASE(block) (free(ended(block, __func__)), barrier())

enum { CLASSES = 8, MAX_THREADS = 64, MAX_ROWS = 64 };

struct block {
    const char *maker;
    const uint64_t *clock;
    uint64_t birth;
};

static struct row {
    const char *maker, *releaser;
    long counts[CLASSES];
} rows[MAX_ROWS];
static uint64_t clocks[MAX_THREADS];
static __thread uint64_t *own_clock = clocks;
static long rounds;

/* Keeps a call from being the last of its function, which would take that out of the stack. */
static void barrier(void) { __asm__ volatile(""); }

FRAME static struct block *born(struct block *block, const char *maker) {
    *block = (struct block){maker, own_clock, ++*own_clock};
    return block;
}

FRAME static void *ended(struct block *block, const char *releaser) {
    uint64_t lifetime = *block->clock - block->birth;
    int number = lifetime != 0;
    for (uint64_t limit = 10; lifetime > limit && number < CLASSES - 1; limit *= 10) number++;
    struct row *row = rows;
    while (row->maker && (row->maker != block->maker || row->releaser != releaser)) row++;
    row->maker = block->maker;
    row->releaser = releaser;
    row->counts[number]++;
    return block;
}

static uint32_t draw(uint32_t limit) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

FRAME static void pass_time(long allocations) {
    while (allocations--) RELEASE(OBTAIN(32));
}

FRAME static void just_short(void) {
    struct block *block = OBTAIN(40);
    pass_time(1000);
    RELEASE(block);
}

FRAME static void just_long(void) {
    struct block *block = OBTAIN(40);
    pass_time(1001);
    RELEASE(block);
}

static void edge(void) {
    just_short();
    just_long();
}

FRAME static void evict(struct block *block) { RELEASE(block); }

FRAME static void drain(struct block **blocks, long count) {
    for (long i = 0; i < count; i++)
        if (blocks[i]) RELEASE(blocks[i]);
}

FRAME static struct block *rare(void) { return OBTAIN(500); }

/* A cache with random eviction, and now and then a block of another path in it. */
FRAME static void cache(void) {
    enum { SLOTS = 1500 };
    static struct block *slots[SLOTS];
    for (long i = 0; i < rounds; i++) {
        struct block **slot = &slots[draw(SLOTS)];
        if (*slot) evict(*slot);
        *slot = i % 1000 ? OBTAIN(24 + draw(200)) : rare();
    }
    drain(slots, SLOTS);
}

/* Every other block is kept, so a sample at any even interval would see only one kind. */
FRAME static void periodic(void) {
    static struct block *kept[1 << 19];
    for (long i = 0; i < rounds; i++) {
        struct block *block = OBTAIN(48);
        pass_time(1);
        if (i % 2)
            kept[i / 2] = block;
        else
            RELEASE(block);
    }
    pass_time(2000);
    drain(kept, rounds / 2);
}

FRAME static void large(void) {
    for (long i = 0; i < rounds / 10; i++) {
        struct block *first = OBTAIN(2048);
        struct block *second = born(aligned_alloc(64, 4096), __func__);
        RELEASE(first);
        RELEASE(second);
    }
}

static struct block *handed[2][10];

FRAME static void *produce(void *clock) {
    own_clock = clock;
    bool is_second = own_clock == &clocks[2];
    for (int i = 0; i < 10; i++) handed[is_second][i] = OBTAIN(64);
    if (is_second) pass_time(1500);
    return NULL;
}

/* The second thread may inherit the first one's state, but not its blocks' time. */
static void threads(void) {
    for (int i = 1; i <= 2; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, produce, &clocks[i]);
        pthread_join(thread, NULL);
        usleep(20000);
    }
    drain(handed[0], 10);
    drain(handed[1], 10);
}

/* Allocations that are not recorded still age the blocks that are. */
FRAME static void pauses(void) {
    struct block *brief = OBTAIN(40);
    struct block *lasting = OBTAIN(40);
    cairn_pause();
    RELEASE(brief);
    for (int i = 0; i < 1500; i++, ++*own_clock) {
        void *volatile unrecorded = malloc(32);
        free(unrecorded);
    }
    cairn_resume();
    RELEASE(lasting);
}

FRAME static void refused(void) {
    static volatile size_t too_much = PTRDIFF_MAX;
    struct block *block = OBTAIN(40);
    if (realloc(block, too_much)) abort();
    pass_time(20);
    RELEASE(block);
}

static struct block *volatile for_handler;

FRAME static void handle(int number) {
    (void)number;
    RELEASE(for_handler);
    for_handler = OBTAIN(56);
}

FRAME static void signals(void) {
    static char stack[1 << 15];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handle, .sa_flags = SA_ONSTACK}, NULL);
    for_handler = OBTAIN(56);
    for (int wait = 1; wait <= 1001; wait += 500) {
        pass_time(wait);
        raise(SIGUSR1);
    }
    RELEASE(for_handler);
}

static void print_rows(void) {
    for (const struct row *row = rows; row->maker; row++) {
        printf("%s %s", row->maker, row->releaser);
        for (int i = 0; i < CLASSES; i++) printf(" %ld", row->counts[i]);
        printf("\n");
    }
    fflush(stdout);
}

/* What a child frees of its parent's is no block of its own. */
FRAME static void forks(void) {
    struct block *inherited = OBTAIN(100);
    if (!fork()) {
        free(inherited);
        memset(rows, 0, sizeof rows);
        pass_time(20);
        print_rows();
        _exit(0);
    }
    wait(NULL);
    RELEASE(inherited);
}

int main(int count, char **words) {
    rounds = atol(words[1]);
    for (int i = 2; i < count; i++) {
        if (!strcmp(words[i], "edge")) edge();
        if (!strcmp(words[i], "cache")) cache();
        if (!strcmp(words[i], "periodic")) periodic();
        if (!strcmp(words[i], "large")) large();
        if (!strcmp(words[i], "threads")) threads();
        if (!strcmp(words[i], "fork")) forks();
        if (!strcmp(words[i], "pause")) pauses();
        if (!strcmp(words[i], "refused")) refused();
        if (!strcmp(words[i], "signals")) signals();
    }
    print_rows();
    if (!strcmp(words[count - 1], "kill")) raise(SIGKILL);
    return 0;
}
