/* Uses heaps of its own with mimalloc: one is destroyed with its blocks, and one leaves them. */
#include <limits.h>
#include <mimalloc.h>
#include <string.h>
#include <sys/mman.h>

#include "../common/site.h"

void *volatile kept;

SITE static void fill(mi_heap_t *heap) {
    for (size_t i = 0; i < 100; i++) {
        keep(mi_heap_malloc(heap, 100));
        keep(mi_heap_malloc_aligned(heap, 100, 256));
        keep(mi_heap_calloc_aligned_at(heap, 10, 10, 64, 8));
    }
    keep(mi_heap_zalloc(heap, 1 << 20));
}

SITE static void grow(mi_heap_t *heap) {
    kept = mi_heap_strdup(heap, "four");
    kept = mi_heap_realloc(heap, kept, 1000);
    kept = mi_heap_recalloc_aligned_at(heap, kept, 30, 100, 64, 16);
}

/* mimalloc's realloc ends in a jump to mi_heap_realloc. */
SITE static void churn(void) {
    void *block = NULL;
    for (size_t i = 0; i < 200000; i++) block = keep(realloc(block, i % 2 ? 100 : 300));
    free(block);
}

/* Returns how many blocks of 100 bytes it has allocated and freed. */
SITE static int use_newer_functions(void) {
    int count = 0;
#if MI_MALLOC_VERSION >= 30600
    mi_theap_t *own = mi_theap_get_default();
    size_t size;
    void *blocks[] = {mi_theap_malloc(own, 100),
                      mi_theap_malloc_small(own, 100),
                      mi_theap_malloc_aligned(own, 100, 16),
                      mi_theap_zalloc(own, 100),
                      mi_theap_zalloc_small(own, 100),
                      mi_theap_zalloc_aligned(own, 100, 16),
                      mi_theap_calloc(own, 4, 25),
                      mi_theap_realloc(own, NULL, 100),
                      mi_theap_rezalloc(own, NULL, 100),
                      mi_theap_alloc_new(own, 100),
                      mi_theap_alloc_new_nothrow(own, 100),
                      mi_theap_alloc_new_n(own, 4, 25),
                      mi_heap_zalloc_small(mi_heap_main(), 100),
                      mi_umalloc(100, &size),
                      mi_umalloc_small(100, &size),
                      mi_umalloc_aligned(100, 16, &size),
                      mi_uzalloc_small(100, &size),
                      mi_uzalloc_aligned(100, 16, &size),
                      mi_ucalloc(4, 25, &size),
                      mi_urealloc(NULL, 100, &size, &size)};
    mi_free_small(blocks[count++]);
    mi_free_small_nonnull(blocks[count++]);
    mi_ufree(blocks[count++], &size);
    mi_free_small_local(blocks[count++]);
    mi_free_small_local_nonnull(blocks[count++]);
    while (count < (int)(sizeof blocks / sizeof *blocks)) mi_free(blocks[count++]);
#endif
    return count;
}

SITE static void resolve_paths(mi_heap_t *heap) {
    char buffer[PATH_MAX];
    mi_free(mi_realpath("/dev/.", NULL));
    mi_free(mi_heap_realpath(heap, "/dev/.", NULL));
    CHECK(mi_realpath("/.", buffer) && strcmp(buffer, "/") == 0);
    CHECK(mi_heap_realpath(heap, "/dev/.", buffer) && strcmp(buffer, "/dev") == 0);
}

/* Its only pointer is in a freed block, in memory that the program has handed over. */
SITE static void lose_in_arena(void) {
    enum { SIZE = 512 << 20 };
    char *start = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mi_arena_id_t id;
    start += -(size_t)start % SIZE;
#if MI_MALLOC_VERSION >= 30600
    CHECK(mi_manage_memory(start, SIZE, true, false, true, -1, true, NULL, NULL, &id));
#else
    CHECK(mi_manage_os_memory_ex(start, SIZE, true, false, true, -1, true, &id));
#endif
    void *volatile *table = mi_heap_malloc(mi_heap_new_in_arena(id), 64);
    table[4] = malloc(11);
    mi_free((void *)table);
}

int main(void) {
    mi_heap_t *heap = mi_heap_new();
    fill(heap);
    mi_heap_destroy(heap);
    heap = mi_heap_new();
    grow(heap);
    resolve_paths(heap);
    printf("%d\n", use_newer_functions());
    mi_heap_delete(heap);
    churn();
    lose_in_arena();
    return 0;
}
