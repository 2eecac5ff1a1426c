/* sampled_blocks.h: the live blocks of a sampled heap, in a hash trie by address.
 *
 * They are too few and too far apart for the side table, where each would take a page. A counting
 * filter in front lets most frees skip the search. A forked child keeps them all.
 *
 * Context:  any, lock-free.
 * Ordering: Nodes are linked by compare-and-swap, loaded with acquire, and never unlinked. A thread
 *           claims a vacant node by compare-and-swap on its address, fills in the block, and then
 *           publishes the address with release; it vacates the node with release too. Between the
 *           two, the record belongs to whichever thread holds the block. The filter is read
 *           relaxed: it was raised before the program got the block, so whoever frees that block
 *           sees the count. */
#pragma once
#include "runtime/os/modules.h"
#include "runtime/sources/heap/blocks.h"

enum { FILTER_REGION_BITS = 8, FILTER_SIZE = 1 << 16 };

/* Counts the blocks in each region of addresses, folded over. */
extern INTERNAL uint8_t sampled_filter[FILTER_SIZE];

ALWAYS_INLINE uint8_t *sampled_filter_for(uintptr_t address) {
    return &sampled_filter[(uint16_t)(address >> FILTER_REGION_BITS)];
}

/* The address is not there yet. False if there is no memory. */
bool sampled_add(uintptr_t address, struct block block);
struct block sampled_take(uintptr_t address);
bool sampled_has(uintptr_t address);
/* Takes time in proportion to all the blocks. */
bool sampled_has_any_in(struct address_range range);
/* No other thread may be adding or taking. */
void sampled_forget(void);
