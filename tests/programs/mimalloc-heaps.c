/* Uses heaps of its own with mimalloc: one is destroyed with its blocks, and one leaves them. */
#include <mimalloc.h>
#include <sys/mman.h>

#include "site.h"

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

/* Its only pointer is in a freed block, in memory that the program has handed over. */
SITE static void lose_in_arena(void) {
    enum { SIZE = 512 << 20 };
    char *start = mmap(NULL, 2 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mi_arena_id_t id;
    CHECK(mi_manage_os_memory_ex(start + -(size_t)start % SIZE, SIZE, true, false, true, -1, true,
                                 &id));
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
    mi_heap_delete(heap);
    churn();
    lose_in_arena();
    return 0;
}
