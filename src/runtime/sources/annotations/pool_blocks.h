/* pool_blocks.h: one named heap's live blocks, by address. They may be of any size and alignment,
 * and overlap those of any other heap. The records lie side by side, so that visiting them all
 * takes no longer than there are blocks. All zeros is empty. Context: one thread at a time. */
#pragma once
#include "runtime/profile/sites.h"

struct pool_block {
    uintptr_t address;
    uint64_t size;
    site_id site; /* 0: no block */
    uint32_t next;
};

struct pool_blocks {
    struct pool_block *records; /* from 1 to `count`; taking one moves the last into its place */
    uint32_t *buckets;
    uint32_t count, bits;
};

/* The address is not there yet. False if there is no memory. */
bool pool_blocks_add(struct pool_blocks *blocks, struct pool_block block);
struct pool_block pool_blocks_take(struct pool_blocks *blocks, uintptr_t address);
