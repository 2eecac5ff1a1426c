/* Programs whose start uses up what lifetimes are sampled with, and whose interesting part comes
 * later. Each prints lines of a function, a metric and its true value. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAME __attribute__((noinline, noipa))

FRAME static void *obtain(size_t size) {
    char *block = malloc(size);
    *block = 1;
    return block;
}

FRAME static void release(void *block) {
    free(block);
    __asm__ volatile("");
}

/* Each value of `path` has a call path of its own. The innermost frames are the same in all. */
FRAME static void descend(unsigned path, unsigned depth, void (*action)(void)) {
    if (!depth) {
        action();
    } else if (path >> (depth - 1) & 1) {
        descend(path, depth - 1, action);
        __asm__ volatile("nop");
    } else {
        descend(path, depth - 1, action);
        __asm__ volatile("nop; nop");
    }
    __asm__ volatile("");
}

static void on_all_paths(unsigned depth, void (*action)(void)) {
    for (unsigned path = 0; path < 1U << depth; path++) descend(path << 6, depth + 6, action);
}

static void **kept;
static long blocks_per_path;
static size_t block_size = 16;

FRAME static void keep(void) {
    for (long i = 0; i < blocks_per_path; i++) {
        void **block = obtain(block_size);
        *block = kept;
        kept = block;
    }
}

FRAME static void release_kept(void) {
    for (void **next; kept; kept = next) {
        next = *kept;
        release(kept);
    }
}

/* Each block but the last lives for one allocation, so none of those is temporary. */
FRAME static void overlap(void) {
    void *previous = NULL;
    for (long i = 0; i < blocks_per_path; i++) {
        void *block = obtain(block_size);
        release(previous);
        previous = block;
    }
    release(previous);
}

FRAME static void build(unsigned depth, long count) {
    blocks_per_path = count;
    on_all_paths(depth, keep);
    printf("build short_lived_count 0\n");
}

FRAME static void churn(unsigned depth, long count) {
    blocks_per_path = count;
    on_all_paths(depth, overlap);
    printf("churn short_lived_count %ld\n", count << depth);
}

FRAME static void grow_by_copying(void) {
    size_t size = 64;
    size_t regrown = 0;
    char *buffer = obtain(size);
    for (; size < 32 << 20; size *= 2) {
        char *larger = obtain(2 * size);
        memcpy(larger, buffer, 64);
        release(buffer);
        buffer = larger;
        regrown += size;
    }
    release(buffer);
    printf("grow_by_copying regrown_bytes %zu\n", regrown);
}

/* Of very many buffers, a few become large. */
FRAME static void grow_by_realloc(void) {
    size_t regrown = 0;
    for (int i = 1; i <= 20000; i++) {
        char *buffer = obtain(16);
        for (size_t size = 16; size < (i % 5000 ? 128 : 16 << 20); size *= 2) {
            buffer = realloc(buffer, 2 * size);
            regrown += size;
        }
        release(buffer);
    }
    printf("grow_by_realloc regrown_bytes %zu\n", regrown);
}

FRAME static void *serve(void *unused) {
    blocks_per_path = 60;
    overlap();
    return unused;
}

int main(int count, char **words) {
    const char *name = words[count - 1];
    setvbuf(stdout, NULL, _IONBF, 0);
    if (!strcmp(name, "large_heap")) {
        for (unsigned depth = 4; depth <= 7; depth++) build(depth, 8000);
        churn(0, 200000);
    }
    if (!strcmp(name, "late_growth")) {
        for (block_size = 16; block_size <= 1 << 17; block_size *= 8) {
            blocks_per_path = 4;
            on_all_paths(12, overlap);
        }
        block_size = 1 << 17;
        on_all_paths(12, overlap);
        grow_by_copying();
        grow_by_realloc();
    }
    if (!strcmp(name, "freed_at_exit")) {
        churn(14, 8);
        build(3, 8);
        churn(0, 2000);
        release_kept();
    }
    if (!strcmp(name, "threads")) {
        for (int i = 0; i < 3000; i++) {
            pthread_t thread;
            pthread_create(&thread, NULL, serve, NULL);
            pthread_join(thread, NULL);
        }
        printf("serve short_lived_count %d\n", 3000 * 60);
    }
    return 0;
}
