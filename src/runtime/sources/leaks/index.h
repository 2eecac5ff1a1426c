/* index.h: the mark bitmap of one scan, with a bit for each word at which a live block starts.
 * It finds the block around any pointer in constant time. Its memory is the scan's scratch. */
#pragma once
#include "runtime/sources/heap/blocks.h"

enum {
    INDEX_WORD_BITS = 3,
    INDEX_CELL_BITS = INDEX_WORD_BITS + 6,
    INDEX_PAGE_BITS = 12,
    INDEX_LEAF_BITS = 21,
    INDEX_BRANCH_BITS = 34,
    INDEX_PLANES = 2,
};

#define INDEX_PART(address, high, low) \
    ((address) >> (low) & (((uintptr_t)1 << ((high) - (low))) - 1))

/* A bit for each of 64 words. */
struct cell {
    uint64_t starts;
    uint64_t unvisited[INDEX_PLANES]; /* for each of the two passes over lost blocks */
    uint64_t members;                 /* lost blocks that look like parts of another */
};

struct leaf {
    struct leaf *next;
    uintptr_t start;
    size_t first_cell, end_cell; /* those in which blocks start */
    /* For each page, the block that reaches into it from below. */
    uintptr_t covers[1 << (INDEX_LEAF_BITS - INDEX_PAGE_BITS)];
    struct cell cells[1 << (INDEX_LEAF_BITS - INDEX_CELL_BITS)];
};

struct branch {
    struct slot {
        struct leaf *leaf;
        uintptr_t cover; /* with no leaf: the block that covers all of it */
    } slots[1 << (INDEX_BRANCH_BITS - INDEX_LEAF_BITS)];
};

struct index {
    struct branch **branches;
    struct leaf *first_leaf, *last_leaf;
    uintptr_t lowest, highest; /* no pointer outside these leads to a block */
    size_t count;
};

bool index_start(struct index *index);
/* Does nothing if the scratch has run out. */
void index_add(struct index *index, uintptr_t address, uint64_t size);
/* Visits the blocks that are unvisited in a plane when their turn comes. */
void index_each_unvisited(const struct index *index, int plane,
                          void (*visit)(void *context, uintptr_t address), void *context);
/* False if no block has a byte in the INDEX_PAGE_BITS page around the address. */
bool index_page_has_blocks(const struct index *index, uintptr_t address);

ALWAYS_INLINE uint64_t index_bit(uintptr_t address) {
    return (uint64_t)1 << INDEX_PART(address, INDEX_CELL_BITS, INDEX_WORD_BITS);
}

ALWAYS_INLINE struct slot *index_slot(const struct index *index, uintptr_t address) {
    struct branch *branch = index->branches[address >> INDEX_BRANCH_BITS];
    return branch ? &branch->slots[INDEX_PART(address, INDEX_BRANCH_BITS, INDEX_LEAF_BITS)] : NULL;
}

/* A block starts at the address. */
ALWAYS_INLINE struct cell *index_cell(const struct index *index, uintptr_t address) {
    return &index_slot(index, address)
                ->leaf->cells[INDEX_PART(address, INDEX_LEAF_BITS, INDEX_CELL_BITS)];
}

/* The only block that can hold the address, though it may end sooner; 0 if there is none.
 * Otherwise `*cell` is that block's. */
ALWAYS_INLINE uintptr_t index_candidate(const struct index *index, uintptr_t address,
                                        struct cell **cell) {
    const struct slot *slot = index_slot(index, address);
    if (!slot) return 0;
    uintptr_t cover = slot->cover;
    if (LIKELY(slot->leaf)) {
        size_t number = INDEX_PART(address, INDEX_LEAF_BITS, INDEX_CELL_BITS);
        struct cell *cells = slot->leaf->cells;
        uint64_t starts = cells[number].starts & (2 * index_bit(address) - 1);
        while (!starts && number % (1 << (INDEX_PAGE_BITS - INDEX_CELL_BITS)))
            starts = cells[--number].starts;
        *cell = &cells[number];
        if (LIKELY(starts))
            return (address >> INDEX_LEAF_BITS << INDEX_LEAF_BITS) + (number << INDEX_CELL_BITS) +
                   ((uintptr_t)(63 ^ __builtin_clzll(starts)) << INDEX_WORD_BITS);
        cover = slot->leaf->covers[INDEX_PART(address, INDEX_LEAF_BITS, INDEX_PAGE_BITS)];
    }
    if (cover) *cell = index_cell(index, cover);
    return cover;
}
