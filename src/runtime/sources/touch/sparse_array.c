#include "runtime/sources/touch/sparse_array.h"

#include "runtime/base/arena.h"

static void **have(void **link) {
    void *present = LOAD_ACQUIRE(*link);
    if (present) return present;
    void *made = arena_allocate(SPARSE_LEAF * sizeof(uint64_t));
    return !made || COMPARE_SWAP(*link, present, made) ? made : present;
}

uint64_t *sparse_make(struct sparse *sparse, uint64_t key) {
    void **node = have(&sparse->root);
    for (int shift = SPARSE_KEY_BITS - SPARSE_STEP_BITS; node && shift; shift -= SPARSE_STEP_BITS)
        node = have(&node[(key >> shift) % SPARSE_LEAF]);
    return node ? (uint64_t *)node + key % SPARSE_LEAF : NULL;
}

void *sparse_offer(struct sparse *sparse, uint64_t key, void *pointer) {
    uint64_t *word = pointer ? sparse_make(sparse, key) : NULL;
    uint64_t present = 0;
    if (!word) return NULL;
    return COMPARE_SWAP(*word, present, (uintptr_t)pointer) ? pointer : (void *)present;
}
