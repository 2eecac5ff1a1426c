#include "runtime/sources/leaks/index.h"

#include "runtime/sources/leaks/scratch.h"

#define PAGE ((uintptr_t)1 << INDEX_PAGE_BITS)
#define LEAF ((uintptr_t)1 << INDEX_LEAF_BITS)

bool index_start(struct index *index) {
    *index = (struct index){
        .branches = scratch_allocate(sizeof(void *) << (ARCH_ADDRESS_BITS - INDEX_BRANCH_BITS)),
        .lowest = UINTPTR_MAX};
    return index->branches != NULL;
}

static struct slot *make_slot(struct index *index, uintptr_t address) {
    struct branch **branch = &index->branches[address >> INDEX_BRANCH_BITS];
    if (!*branch) *branch = scratch_allocate(sizeof **branch);
    return index_slot(index, address);
}

static struct leaf *make_leaf(struct index *index, uintptr_t address) {
    struct slot *slot = make_slot(index, address);
    if (!slot || slot->leaf) return slot ? slot->leaf : NULL;
    struct leaf *leaf = slot->leaf = scratch_allocate(sizeof *leaf);
    if (!leaf) return NULL;
    leaf->start = address & ~(LEAF - 1);
    leaf->first_cell = COUNT_OF(leaf->cells);
    *(index->last_leaf ? &index->last_leaf->next : &index->first_leaf) = leaf;
    return index->last_leaf = leaf;
}

static void cover_pages(struct index *index, uintptr_t address, uintptr_t last) {
    for (uintptr_t page = (address | (PAGE - 1)) + 1; page <= last && !scratch_ran_out();) {
        bool is_whole = page % LEAF == 0 && last - page >= LEAF;
        struct slot *slot = is_whole ? make_slot(index, page) : NULL;
        struct leaf *leaf = is_whole ? NULL : make_leaf(index, page);
        if (slot) slot->cover = address;
        if (leaf) leaf->covers[INDEX_PART(page, INDEX_LEAF_BITS, INDEX_PAGE_BITS)] = address;
        page += is_whole ? LEAF : PAGE;
    }
}

void index_add(struct index *index, uintptr_t address, uint64_t size) {
    struct leaf *leaf = index->last_leaf;
    if (UNLIKELY(!leaf || address - leaf->start >= LEAF) && !(leaf = make_leaf(index, address)))
        return;
    size_t number = INDEX_PART(address, INDEX_LEAF_BITS, INDEX_CELL_BITS);
    struct cell *cell = &leaf->cells[number];
    /* A store first, or a fresh page would fault twice. */
    if (number >= leaf->end_cell) STORE_RELAXED(cell->starts, 0);
    cell->unvisited[0] = cell->unvisited[1] = cell->starts |= index_bit(address);
    leaf->first_cell = smaller(leaf->first_cell, number);
    leaf->end_cell = larger(leaf->end_cell, number + 1);
    /* A pointer just past the end can count too. */
    uintptr_t last = smaller(address + size, ARCH_ADDRESS_MASK);
    index->lowest = smaller(index->lowest, address);
    index->highest = larger(index->highest, last);
    index->count++;
    if (UNLIKELY((address ^ last) >= PAGE)) cover_pages(index, address, last);
}

void index_each_unvisited(const struct index *index, int plane,
                          void (*visit)(void *context, uintptr_t address), void *context) {
    for (const struct leaf *leaf = index->first_leaf; leaf; leaf = leaf->next) {
        for (size_t number = leaf->first_cell; number < leaf->end_cell; number++) {
            for (uint64_t to_come = UINT64_MAX; to_come &= leaf->cells[number].unvisited[plane];
                 to_come &= to_come - 1)
                visit(context, leaf->start + (number << INDEX_CELL_BITS) +
                                   ((uintptr_t)__builtin_ctzll(to_come) << INDEX_WORD_BITS));
        }
    }
}

bool index_page_has_blocks(const struct index *index, uintptr_t address) {
    struct cell *cell = NULL;
    return index_candidate(index, address | (PAGE - 1), &cell) != 0;
}
