/* model SEED THREADS: random allocator calls on blocks that all threads share. It keeps its own
 * books, and prints them as "SITE METRIC VALUE". The peak and the temporary blocks are printed for
 * one thread only, since with more they depend on scheduling. */
#include "../common/site.h"
#include <malloc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { STEPS = 40000, SLOTS = 1500, MAX_THREADS = 16 };

#define SITES(X)                                                                 \
    X(by_realloc, realloc(old, size + 1), size + 1)                              \
    X(by_reallocarray, reallocarray(old, size + 1, 2), 2 * size + 2)             \
    X(by_malloc, malloc(size), size)                                             \
    X(by_calloc, calloc(3, size), 3 * size)                                      \
    X(by_memalign, memalign(256, size), size)                                    \
    X(by_aligned_alloc, aligned_alloc(64, size / 64 * 64), size / 64 * 64)       \
    X(by_posix_memalign, posix_memalign(&old, 32, size) == 0 ? old : NULL, size) \
    X(by_valloc, valloc(size), size)
enum { RESIZING_SITES = 2 };

struct block {
    void *address;
    size_t size;
    size_t site;
};

#define AS_FUNCTION(name, call, bytes)                      \
    static SITE struct block name(void *old, size_t size) { \
        return (struct block){keep(call), bytes, 0};        \
    }
SITES(AS_FUNCTION)

#define AS_ROW(name, call, bytes) {#name, name},
static struct site {
    const char *name;
    struct block (*allocate)(void *old, size_t size);
    _Atomic long alloc_count, alloc_bytes, freed_count, freed_bytes, temp_count, peak_bytes;
} sites[] = {SITES(AS_ROW)};
enum { SITE_COUNT = sizeof sites / sizeof *sites };

static struct slot {
    pthread_mutex_t lock;
    struct block block;
} slots[SLOTS];
static __thread void *newest;
static long threads, peak;

static void book_free(struct block *block) {
    if (!block->address) return;
    sites[block->site].freed_count++;
    sites[block->site].freed_bytes += block->size;
    sites[block->site].temp_count += block->address == newest;
    block->address = NULL;
}

static void book_peak(void) {
    long live = 0;
    for (int i = 0; i < SITE_COUNT; i++) live += sites[i].alloc_bytes - sites[i].freed_bytes;
    if (live <= peak) return;
    peak = live;
    for (int i = 0; i < SITE_COUNT; i++)
        sites[i].peak_bytes = sites[i].alloc_bytes - sites[i].freed_bytes;
}

static void replace(struct block *block, size_t site, size_t size) {
    void *old = block->address;
    book_free(block);
    if (site >= RESIZING_SITES) free(old);
    if (site >= SITE_COUNT) return;
    *block = sites[site].allocate(site < RESIZING_SITES ? old : NULL, size);
    CHECK(block->address);
    block->site = site;
    newest = block->address;
    sites[site].alloc_count++;
    sites[site].alloc_bytes += block->size;
    if (threads == 1) book_peak();
}

static void *run(void *seed) {
    unsigned state = (uintptr_t)seed;
    struct slot *slot = slots;
    for (int step = 0; step < STEPS; step++) {
        if (rand_r(&state) % 4) slot = &slots[rand_r(&state) % SLOTS];
        size_t limit = rand_r(&state) % 200 ? 1 << rand_r(&state) % 12 : 1 << 20;
        size_t site = rand_r(&state) % (SITE_COUNT + 3);
        pthread_mutex_lock(&slot->lock);
        if (rand_r(&state) % 50 == 0) CHECK(!keep(realloc(slot->block.address, SIZE_MAX / 4)));
        replace(&slot->block, site, rand_r(&state) % limit);
        pthread_mutex_unlock(&slot->lock);
    }
    return NULL;
}

#define PRINT(metric) printf("%s " #metric " %ld\n", site->name, site->metric)

int main(int argc, char **argv) {
    static char buffer[BUFSIZ];
    setbuf(stdout, buffer);
    CHECK(argc == 3 && (threads = atol(argv[2])) <= MAX_THREADS);
    long seed = atol(argv[1]) * MAX_THREADS;
    pthread_t others[MAX_THREADS];
    for (long i = 1; i < threads; i++)
        CHECK(pthread_create(&others[i], NULL, run, (void *)(seed + i)) == 0);
    run((void *)seed);
    for (long i = 1; i < threads; i++) pthread_join(others[i], NULL);
    for (struct site *site = sites; site < sites + SITE_COUNT; site++) {
        PRINT(alloc_count), PRINT(alloc_bytes), PRINT(freed_count), PRINT(freed_bytes);
        if (threads == 1) PRINT(temp_count), PRINT(peak_bytes);
    }
}
