// A table comes from a mimalloc heap of the program's own, and holds the only pointers to 100 rows.
// The table is counted like any block, the rows are reachable, and a block dropped in that heap is
// lost.
// link: -lmimalloc
// expect: make_rows reachable_count 100
// expect: make_table alloc_bytes 1048576
// expect: make_table lost_count 0
// expect: real_leak lost_bytes 77
#include <mimalloc.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))
void **volatile table;
void *volatile sink;

FRAME void make_table(mi_heap_t *heap) { table = mi_heap_malloc(heap, 1 << 20); }

FRAME void make_rows(void) {
    for (int i = 0; i < 100; i++) table[i] = malloc(1000);
}

FRAME void real_leak(mi_heap_t *heap) {
    sink = mi_heap_malloc(heap, 77);
    sink = NULL;
}

int main(void) {
    mi_heap_t *heap = mi_heap_new();
    make_table(heap);
    make_rows();
    real_leak(heap);
    puts("100 rows stored");
    return 0;
}
