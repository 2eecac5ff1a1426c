/* blocks.h: the side table, which holds the size and site of each live heap block.
 *
 * It is a radix tree indexed by address, like a sanitizer's shadow memory. Each granule of the heap
 * (16 or 32 bytes) has one 32-bit entry, so neighbouring blocks share cache lines here as they do
 * on the heap. A forked child keeps the table.
 *
 * Context:  any, lock-free.
 * Ordering: No two blocks start in one granule, so an entry belongs to whichever thread holds its
 *           block, and is read and written plainly. Add a block after the real allocation, and take
 *           it before the real release: the allocator's own synchronisation then orders the entry's
 *           successive owners. Only blocks_ignore_around writes another thread's entry, by
 *           compare-and-swap. Branches and leaves are installed by compare-and-swap, loaded with
 *           acquire, and never freed. A short cut is published by the release store of its
 *           `last_address`. */
#pragma once
#include "arch.h"
#include "runtime/os/modules.h"
#include "runtime/profile/sites.h"
#include "runtime/sources/heap/lifetimes/timers.h"

struct block {
    uint64_t size;
    site_id site; /* 0: no block */
    /* If it is timed, its timer. Otherwise how many blocks of a sampled heap it stands for, which
     * this table does not keep. */
    uint32_t number : 30;
    uint32_t is_timed : 1;   /* see lifetimes/lifetimes.h */
    uint32_t is_ignored : 1; /* the leak scan takes it for a root */
};

ALWAYS_INLINE uint32_t block_stands_for(struct block block) {
    return block.is_timed ? 0 : block.number;
}
ALWAYS_INLINE uint32_t block_timer(struct block block) { return block.number; }
ALWAYS_INLINE struct block block_with_timer(struct block block, uint32_t timer) {
    return (struct block){
        .size = block.size, .site = block.site, .number = timer, .is_timed = true};
}

enum {
    /* An entry is a site, then bit 4 of the block's address, then a size or one of two codes. */
    ENTRY_SITE_SHIFT = 11,
    ENTRY_ODD_HALF = 1 << 10,
    ENTRY_SIZE_MASK = ENTRY_ODD_HALF - 1,
    ENTRY_LONG = ENTRY_SIZE_MASK - 1, /* the size is in the next two entries, inside the block */
    ENTRY_CONTINUES = ENTRY_SIZE_MASK,
    ENTRY_WIDE_SITE = (1 << (32 - ENTRY_SITE_SHIFT)) - 1, /* the site is in another plane */
    ENTRY_TIMERS = ENTRY_WIDE_SITE - MAX_TIMERS, /* from here up, the site is in that timer */

    BLOCKS_LEAF_BITS = 24,
    BLOCKS_BRANCH_BITS = 10,
    BLOCKS_PLANES = 5,
    BLOCKS_SHORT_CUTS = 2048,
    BLOCKS_ROOT_SHIFT = BLOCKS_LEAF_BITS + BLOCKS_BRANCH_BITS,
};

/* Planes are further tables, chosen by the bits above an address. The last is older_blocks.h's. */
#define BLOCKS_PLANE_MARKS ((uintptr_t)(BLOCKS_PLANES - 1) << ARCH_ADDRESS_BITS)

/* A direct-mapped cache of leaves, with all that the fast path needs on one cache line. */
struct __attribute__((aligned(32))) short_cut {
    uintptr_t last_address; /* the leaf's highest multiple of 16 */
    uintptr_t origin;       /* where the entry for address 0 would be */
    unsigned granule_bits;
};

struct blocks {
    struct short_cut short_cuts[BLOCKS_SHORT_CUTS]; /* for the first leaf that falls in each */
    unsigned granule_bits;
    bool has_ignored; /* now or earlier */
    uint32_t **roots[(size_t)BLOCKS_PLANES << (ARCH_ADDRESS_BITS - BLOCKS_ROOT_SHIFT)];
};
extern INTERNAL struct blocks blocks;

/* `far_apart`: blocks start on multiples of 16, at least 32 bytes from each other. */
void blocks_start(bool far_apart);

/* Takes out any record that the new block overlaps, for `stale`. False if there is no memory. */
bool blocks_add(uintptr_t address, struct block block, void (*stale)(struct block block));
/* NULL if there is no memory. */
uint32_t *blocks_make_entry(uintptr_t key);
struct block blocks_take(uintptr_t address);
struct block blocks_find(uintptr_t address);
/* Sets `is_ignored` of the block that holds any byte at `pointer`, if there is one. */
void blocks_ignore_around(uintptr_t pointer);

/* The two searches below may run while other threads add and take blocks. A block that changes
 * meanwhile may be missed, or have a wrong size. */

enum blocks_filter {
    BLOCKS_ALIGNED,   /* to 16 bytes, as nearly all are */
    BLOCKS_LONG,      /* those of them that have ENTRY_LONG bytes or more */
    BLOCKS_UNALIGNED, /* the rest */
};
/* Visits the blocks that start in a range of whole pages, upwards, until `visit` returns false. It
 * reads only the parts of the table that have been touched, which it learns from `pages`. */
struct os_pages;
void blocks_each(struct os_pages *pages, struct address_range range, enum blocks_filter filter,
                 bool (*visit)(void *context, uintptr_t address, struct block block),
                 void *context);
/* The block that holds an address, if it starts at most `reach` bytes before; else its site is 0.
 * An unaligned block is found only by its first word. */
struct block blocks_holding(uintptr_t address, size_t reach, uintptr_t *start);

ALWAYS_INLINE uint32_t *blocks_entry_at(uintptr_t key) {
    uint32_t **branch = LOAD_ACQUIRE(blocks.roots[key >> BLOCKS_ROOT_SHIFT]);
    uint32_t *leaf =
        LIKELY(branch)
            ? LOAD_ACQUIRE(branch[key >> BLOCKS_LEAF_BITS & ((1 << BLOCKS_BRANCH_BITS) - 1)])
            : NULL;
    return LIKELY(leaf) ? leaf + ((key & ((1 << BLOCKS_LEAF_BITS) - 1)) >> blocks.granule_bits)
                        : NULL;
}

/* True within 8 GiB of any block, and so wherever the heap is likely to grow. */
ALWAYS_INLINE bool blocks_are_near(uintptr_t address) {
    const uintptr_t reach = (uintptr_t)1 << (BLOCKS_ROOT_SHIFT - 1);
    uintptr_t below = address - smaller(address, reach);
    uintptr_t above = smaller(address + reach, ARCH_ADDRESS_MASK);
    return LOAD_RELAXED(blocks.roots[below >> BLOCKS_ROOT_SHIFT]) ||
           LOAD_RELAXED(blocks.roots[above >> BLOCKS_ROOT_SHIFT]);
}

ALWAYS_INLINE struct short_cut *blocks_short_cut(uintptr_t address) {
    return &blocks.short_cuts[(address >> BLOCKS_LEAF_BITS) % BLOCKS_SHORT_CUTS];
}

/* The usual case, for fast paths; if it is not, use the functions above. */
ALWAYS_INLINE bool blocks_usual_entry(uintptr_t address, uint32_t **out) {
    const struct short_cut *cut = blocks_short_cut(address);
    if (UNLIKELY((address | ((1 << BLOCKS_LEAF_BITS) - 16)) != LOAD_ACQUIRE(cut->last_address)))
        return false;
    *out = (uint32_t *)cut->origin + (address >> cut->granule_bits);
    return true;
}

ALWAYS_INLINE bool blocks_site_fits(site_id site) { return site - 1 < ENTRY_TIMERS - 1; }

ALWAYS_INLINE uint32_t blocks_encode(uintptr_t address, uint32_t site, uint32_t size) {
    return site << ENTRY_SITE_SHIFT | ((uint32_t)address << 6 & ENTRY_ODD_HALF) | size;
}

ALWAYS_INLINE bool blocks_add_quickly(uintptr_t address, struct block block) {
    uint32_t *entry;
    if (UNLIKELY(!address || !blocks_usual_entry(address, &entry) || block.size >= ENTRY_LONG ||
                 !blocks_site_fits(block.site) || *entry))
        return false;
    *entry = blocks_encode(address, block.site, (uint32_t)block.size);
    return true;
}

/* False unless the entry holds the whole of a block. */
ALWAYS_INLINE bool blocks_decode_quickly(uint32_t entry, struct block *out) {
    *out = (struct block){.size = entry & ENTRY_SIZE_MASK, .site = entry >> ENTRY_SITE_SHIFT};
    return LIKELY(out->size < ENTRY_LONG) && LIKELY(blocks_site_fits(out->site));
}
