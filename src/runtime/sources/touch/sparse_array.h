/* sparse_array.h: an array of 2^44 words, all 0 at first, as a radix tree that grows on demand.
 * A zeroed struct is an empty array. Its memory does not survive a fork.
 *
 * Context:  any, lock-free.
 * Ordering: Nodes are installed by compare-and-swap, loaded with acquire, and never freed, so a
 *           word's address stays valid. sparse_offer publishes a pointer with release, and
 *           sparse_get acquires it. Other uses of the words choose their own ordering. */
#pragma once
#include "runtime/util/compiler.h"

enum { SPARSE_STEP_BITS = 11, SPARSE_LEAF = 1 << SPARSE_STEP_BITS, SPARSE_KEY_BITS = 44 };

struct sparse {
    void *root;
};

/* NULL if nothing near it has been made, so that it is 0. A leaf's words are contiguous. */
ALWAYS_INLINE uint64_t *sparse_find(const struct sparse *sparse, uint64_t key) {
    void **node = LOAD_ACQUIRE(sparse->root);
    for (int shift = SPARSE_KEY_BITS - SPARSE_STEP_BITS; node && shift; shift -= SPARSE_STEP_BITS)
        node = LOAD_ACQUIRE(node[(key >> shift) % SPARSE_LEAF]);
    return node ? (uint64_t *)node + key % SPARSE_LEAF : NULL;
}

/* NULL if there is no memory. */
uint64_t *sparse_make(struct sparse *sparse, uint64_t key);

/* For arrays of pointers. */
ALWAYS_INLINE void *sparse_get(const struct sparse *sparse, uint64_t key) {
    const uint64_t *word = sparse_find(sparse, key);
    return word ? (void *)LOAD_ACQUIRE(*word) : NULL;
}

/* Stores the pointer unless another is there, and gives the one that is; NULL if it cannot. */
void *sparse_offer(struct sparse *sparse, uint64_t key, void *pointer);
