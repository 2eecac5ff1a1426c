/* Uses heaps of its own with mimalloc: one is destroyed with its blocks, and one leaves them. */
#include <mimalloc.h>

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

int main(void) {
    mi_heap_t *heap = mi_heap_new();
    fill(heap);
    mi_heap_destroy(heap);
    heap = mi_heap_new();
    grow(heap);
    mi_heap_delete(heap);
    churn();
    return 0;
}
