/* older_blocks.h: frees of blocks from before an attach or a fork. They belong to no call path of
 * this profile, but tell a heap that replaces its blocks from one that grows.
 *
 * A forked child has its parent's records of them. An attached process has none, and asks the
 * allocator for their sizes. To tell them from the new blocks that it did not record, it marks each
 * such block's address. A mark is never cleared: an address that was once handed out or freed can
 * no longer hold an older block. Context: any. */
#pragma once
#include "runtime/sources/heap/blocks.h"

enum { MARKED_BYTES_BITS = 3, MARKS_PER_ENTRY_BITS = 5 };

/* The process is attached, so any block without a record or a mark is an older one. */
extern INTERNAL bool older_are_unrecorded;

void older_start(void);
/* A block with no site and its size, or with a size of 0 if it is not an older one. Call it
 * before the real release, from inside cairn. */
struct block older_find(uintptr_t address);
/* So many blocks of `size` bytes each, and `bytes` in all. */
void older_count_free(uint64_t size, uint64_t count, uint64_t bytes);

void older_add_mark(uintptr_t address);

ALWAYS_INLINE uintptr_t older_key_of(uintptr_t address) {
    uintptr_t index = (address & ARCH_ADDRESS_MASK) >> (MARKED_BYTES_BITS + MARKS_PER_ENTRY_BITS);
    return BLOCKS_PLANE_MARKS | index << blocks.granule_bits;
}

ALWAYS_INLINE uint32_t older_bit_of(uintptr_t address) {
    return 1U << (address >> MARKED_BYTES_BITS) % (1 << MARKS_PER_ENTRY_BITS);
}

ALWAYS_INLINE bool older_is_ruled_out(uintptr_t address) {
    const uint32_t *entry = blocks_entry_at(older_key_of(address));
    return LIKELY(entry) && LIKELY(LOAD_RELAXED(*entry) & older_bit_of(address));
}

/* Only if `older_are_unrecorded`. Returns the block. */
ALWAYS_INLINE void *older_rule_out(void *block) {
    if (!older_is_ruled_out((uintptr_t)block)) older_add_mark((uintptr_t)block);
    return block;
}
