/* recycled SCENE: prints what a program can see of the blocks that it is given. */
#include <malloc.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#include "../common/site.h"

enum { PAGE = 4096 };
static const size_t sizes[] = {1, 8, 24, 25, 57, 72, 73, 200, 1000, 4040, 4041, 4096, 30000};
#define EACH_SIZE(size) \
    for (const size_t *(size) = sizes; (size) < sizes + sizeof sizes / sizeof *sizes; (size)++)

static unsigned char *scribble(unsigned char *block) {
    for (size_t i = 0, size = malloc_usable_size(block); i < size; i++) block[i] = 1 + i % 251;
    return keep(block);
}

static size_t count_bytes(const unsigned char *block, size_t from, size_t to, int value) {
    size_t count = 0;
    while (from < to) count += block[from++] == value;
    return count;
}

static size_t count_stale(unsigned char *block, size_t from) {
    size_t size = malloc_usable_size(block);
    return size - from - count_bytes(keep(block), from, size, 0);
}

/* Often enough for the fast paths to be taken. One byte alone may be left, as a fill pattern. */
static void stale(void) {
    size_t worst = 0;
    EACH_SIZE(size) {
        for (int round = 0; round < (*size <= PAGE ? 100 : 5); round++) {
            free(scribble(malloc(*size)));
            unsigned char *block = round % 2 ? malloc(*size) : memalign(32, *size);
            size_t count = count_stale(block, 0);
            free(scribble(block));
            block = scribble(malloc(1));
            size_t kept = malloc_usable_size(block);
            block = realloc(block, kept + *size);
            for (size_t i = 0; i < kept; i++) CHECK(block[i] == 1 + i % 251);
            size_t added = count_stale(block, kept);
            free(scribble(block));
            worst = count > worst ? count : worst;
            worst = added > worst ? added : worst;
        }
    }
    printf("%zu\n", worst);
}

/* Each size is new to the allocator, whose caches fill nothing. */
static void pattern(void) {
    EACH_SIZE(size) printf("%zu ", count_bytes(keep(malloc(*size + 2000)), 0, *size + 2000, 0xa5));
    printf("%zu\n", count_bytes(keep(malloc(56)), 0, 56, 0xa5));
}

static void pattern_by_mallopt(void) {
    CHECK(mallopt(M_PERTURB, 0x5a));
    pattern();
}

/* The pages of untouched blocks that have memory, for each size. */
static void resident(void) {
    enum { COUNT = 300 };
    static uintptr_t blocks[COUNT];
    EACH_SIZE(size) {
        size_t count = 0;
        for (int i = 0; i < COUNT; i++) blocks[i] = (uintptr_t)keep(malloc(*size));
        for (int i = 0; i < COUNT; i++) {
            for (uintptr_t page = blocks[i] & -PAGE; page < blocks[i] + *size; page += PAGE) {
                unsigned char state;
                CHECK(mincore((void *)page, PAGE, &state) == 0);
                count += state & 1;
            }
        }
        printf("%zu ", count);
    }
}

/* These get far more than they ask for. */
static void granted(void) {
    unsigned char *blocks[] = {memalign(1 << 20, 200000), memalign(PAGE, 100),
                               getenv("LD_PRELOAD") ? valloc(100) : pvalloc(100)};
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) {
        size_t size = malloc_usable_size(scribble(blocks[i]));
        unsigned char *block = realloc(blocks[i], 2 * size);
        for (size_t at = 0; at < size; at++) CHECK(block[at] == 1 + at % 251);
    }
    puts("done");
}

/* As a coroutine's stack may be: freed with its guard, and given out again. */
static void guarded(void) {
    for (int round = 0; round < 3; round++) {
        char *stack = malloc(16 * PAGE);
        char *guard = (char *)(((uintptr_t)stack + 2 * PAGE) & -PAGE);
        CHECK(mprotect(guard, PAGE, PROT_READ | PROT_WRITE) == 0);
        scribble((unsigned char *)stack);
        CHECK(mprotect(guard, PAGE, PROT_NONE) == 0);
        free(stack);
    }
    puts("done");
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } scenes[] = {
        {"stale", stale},       {"pattern", pattern}, {"pattern_by_mallopt", pattern_by_mallopt},
        {"resident", resident}, {"granted", granted}, {"guarded", guarded}};
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0) return scenes[i].run(), 0;
    return 2;
}
