#include "runtime/sources/heap/blocks.h"

#include "runtime/base/arena.h"
#include "runtime/os/space.h"

/* Only allocators that align to 8 bytes need the first of these planes. The second is for processes
 * with millions of sites, and for ignored blocks, which it keeps off the fast paths. */
#define PLANE_ODD_WORD ((uintptr_t)1 << ARCH_ADDRESS_BITS)
#define PLANE_WIDE_SITE ((uintptr_t)2 << ARCH_ADDRESS_BITS)
#define WIDE_IS_IGNORED ((uint32_t)1 << 31)

enum { LONG_ENTRIES = 2, LONG_PART_BITS = 32 - ENTRY_SITE_SHIFT };

struct blocks blocks SPARSE;
static uint64_t longest = ENTRY_LONG; /* no block has been longer */

void blocks_start(bool far_apart) { blocks.granule_bits = far_apart ? 5 : 4; }

static size_t leaf_entries(void) { return (size_t)1 << (BLOCKS_LEAF_BITS - blocks.granule_bits); }

/* 0 for an address that no allocator should give. */
static uintptr_t key_of(uintptr_t pointer) {
    uintptr_t address = arch_untagged(pointer);
    if (address % 8 || address >> ARCH_ADDRESS_BITS) return 0;
    return address % 16 ? (address - 8) | PLANE_ODD_WORD : address;
}

static void *install(void **link, void *made) {
    void *present = NULL;
    return !made || COMPARE_SWAP(*link, present, made) ? made : present;
}

static void add_short_cut(uintptr_t first, const uint32_t *leaf) {
    struct short_cut *cut = blocks_short_cut(first);
    uintptr_t unused = 0;
    if (!COMPARE_SWAP(cut->origin, unused,
                      (uintptr_t)leaf - (first >> blocks.granule_bits) * sizeof *leaf))
        return;
    cut->granule_bits = blocks.granule_bits;
    STORE_RELEASE(cut->last_address, first + (1 << BLOCKS_LEAF_BITS) - 16);
}

/* A heap that has grown densely out of the leaf below is large and full of small blocks. Reaching
 * their entries would miss the TLB as often as reaching the blocks does. */
static void consider_huge_pages(uintptr_t first, uint32_t *leaf) {
    uint32_t *below = first ? blocks_entry_at(first - (1 << BLOCKS_LEAF_BITS)) : NULL;
    size_t size = leaf_entries() * sizeof *leaf;
    if (!below || os_resident_bytes(below, size) < size / 2) return;
    os_use_huge_pages(below, size, true);
    os_use_huge_pages(leaf, size, false);
}

uint32_t *blocks_make_entry(uintptr_t key) {
    void **root = (void **)&blocks.roots[key >> BLOCKS_ROOT_SHIFT];
    void **branch = LOAD_ACQUIRE(*root);
    if (!branch)
        branch = install(root, arena_allocate_inherited(sizeof(void *) << BLOCKS_BRANCH_BITS));
    if (!branch) return NULL;
    void **link = &branch[key >> BLOCKS_LEAF_BITS & ((1 << BLOCKS_BRANCH_BITS) - 1)];
    if (LOAD_ACQUIRE(*link)) return blocks_entry_at(key);

    uint32_t *leaf = install(
        link, arena_allocate_inherited_aligned((leaf_entries() + LONG_ENTRIES) * sizeof *leaf));
    uintptr_t first = key >> BLOCKS_LEAF_BITS << BLOCKS_LEAF_BITS;
    if (leaf && !(key >> ARCH_ADDRESS_BITS)) {
        add_short_cut(first, leaf);
        consider_huge_pages(first, leaf);
    }
    return blocks_entry_at(key);
}

static uint32_t code_of(uint32_t entry) { return entry & ENTRY_SIZE_MASK; }

static struct block decode(const uint32_t *entry, uintptr_t key) {
    if (!entry || code_of(*entry) == ENTRY_CONTINUES) return (struct block){0};
    struct block block = {.size = code_of(*entry), .site = *entry >> ENTRY_SITE_SHIFT};
    if (block.size == ENTRY_LONG)
        block.size = entry[1] >> ENTRY_SITE_SHIFT | (uint64_t)(entry[2] >> ENTRY_SITE_SHIFT)
                                                        << LONG_PART_BITS;
    const uint32_t *wide =
        block.site == ENTRY_WIDE_SITE ? blocks_entry_at(key | PLANE_WIDE_SITE) : NULL;
    if (wide) {
        block.site = *wide & ~WIDE_IS_IGNORED;
        block.is_ignored = *wide >= WIDE_IS_IGNORED;
    }
    return block;
}

static struct block take(uint32_t *entry, uintptr_t key) {
    struct block block = decode(entry, key);
    if (!block.site) return block;
    if (code_of(*entry) == ENTRY_LONG) entry[1] = entry[2] = 0;
    *entry = 0;
    return block;
}

/* The entry is in use although its memory has just been handed out: its block's free was unseen. */
COLD static void clear_stale(uint32_t *entry, uintptr_t key, void (*stale)(struct block)) {
    for (; code_of(*entry) == ENTRY_CONTINUES; key -= (uintptr_t)1 << blocks.granule_bits) entry--;
    struct block block = take(entry, key);
    if (block.site) stale(block);
}

static bool add_wide_site(uintptr_t key, struct block block) {
    uint32_t *wide = blocks_make_entry(key | PLANE_WIDE_SITE);
    if (!wide) return false;
    if (block.is_ignored && !LOAD_RELAXED(blocks.has_ignored))
        STORE_RELAXED(blocks.has_ignored, true);
    *wide = block.site | (block.is_ignored ? WIDE_IS_IGNORED : 0);
    return true;
}

bool blocks_add(uintptr_t address, struct block block, void (*stale)(struct block block)) {
    uintptr_t key = key_of(address);
    if (!key || block.size >> LONG_ENTRIES * LONG_PART_BITS) return false;
    uint32_t *entry = blocks_entry_at(key);
    if (!entry && !(entry = blocks_make_entry(key))) return false;
    bool is_long = block.size >= ENTRY_LONG;
    for (uintptr_t i = 0; i <= (is_long ? LONG_ENTRIES : 0); i++)
        if (UNLIKELY(entry[i])) clear_stale(entry + i, key + (i << blocks.granule_bits), stale);
    bool is_wide = block.site >= ENTRY_WIDE_SITE || block.is_ignored;
    if (UNLIKELY(is_wide) && !add_wide_site(key, block)) return false;
    *entry = blocks_encode(address, is_wide ? ENTRY_WIDE_SITE : block.site,
                           (uint32_t)smaller(block.size, ENTRY_LONG));
    if (is_long) {
        for (uint64_t seen = LOAD_RELAXED(longest); UNLIKELY(seen < block.size);)
            COMPARE_SWAP(longest, seen, block.size);
        entry[1] = (uint32_t)block.size << ENTRY_SITE_SHIFT | ENTRY_CONTINUES;
        entry[2] = (uint32_t)(block.size >> LONG_PART_BITS) << ENTRY_SITE_SHIFT | ENTRY_CONTINUES;
    }
    return true;
}

static bool starts_in_odd_half(uint32_t entry) { return entry & ENTRY_ODD_HALF; }

static uint32_t *entry_of(uintptr_t address) {
    uint32_t *entry = key_of(address) ? blocks_entry_at(key_of(address)) : NULL;
    return entry && starts_in_odd_half(*entry) == (address >> 4 & 1) ? entry : NULL;
}

struct block blocks_take(uintptr_t address) {
    return take(entry_of(address), key_of(address));
}
struct block blocks_find(uintptr_t address) {
    return decode(entry_of(address), key_of(address));
}

static uintptr_t address_of(uintptr_t key, uint32_t entry) {
    return (key & PLANE_ODD_WORD ? key - PLANE_ODD_WORD + 8 : key) |
           (starts_in_odd_half(entry) ? 16 : 0);
}

/* The key of the last block of one plane that starts in [lowest, address], or 0. */
static uintptr_t last_key_between(uintptr_t plane, uintptr_t lowest, uintptr_t address) {
    uintptr_t granule = (uintptr_t)1 << blocks.granule_bits;
    for (uintptr_t at = address & -granule; at && at + granule > lowest; at -= granule) {
        const uint32_t *entry = blocks_entry_at(plane | at);
        uint32_t word = entry ? LOAD_RELAXED(*entry) : 0;
        if (word && code_of(word) != ENTRY_CONTINUES && address_of(plane | at, word) <= address)
            return plane | at;
        if (!entry && !(at = at >> BLOCKS_LEAF_BITS << BLOCKS_LEAF_BITS)) break;
    }
    return 0;
}

/* If the address is in no block, the one below it may be another thread's, and change meanwhile. */
static bool ignore_if_around(uintptr_t key, uintptr_t address) {
    uint32_t *entry = blocks_entry_at(key);
    uint32_t word = LOAD_ACQUIRE(*entry);
    uint32_t copy[1 + LONG_ENTRIES] = {word};
    for (size_t i = 1; code_of(word) == ENTRY_LONG && i <= LONG_ENTRIES; i++)
        if (code_of(copy[i] = LOAD_RELAXED(entry[i])) != ENTRY_CONTINUES) return false;
    struct block block = decode(copy, key);
    if (!block.site || address - address_of(key, word) >= larger(block.size, 1)) return false;
    block.is_ignored = true;
    if (add_wide_site(key, block))
        COMPARE_SWAP(*entry, word, word | (uint32_t)ENTRY_WIDE_SITE << ENTRY_SITE_SHIFT);
    return true;
}

void blocks_ignore_around(uintptr_t pointer) {
    uintptr_t address = arch_untagged(pointer);
    if (address >> ARCH_ADDRESS_BITS) return;
    /* Most pointers are to a start, which may be in either plane. */
    if (blocks_find(address).site) {
        ignore_if_around(key_of(address) & -((uintptr_t)1 << blocks.granule_bits), address);
        return;
    }
    uintptr_t lowest = address - smaller(address, LOAD_RELAXED(longest));
    for (uintptr_t plane = 0; plane <= PLANE_ODD_WORD; plane += PLANE_ODD_WORD) {
        uintptr_t key = last_key_between(plane, lowest, address);
        if (key && ignore_if_around(key, address)) return;
        lowest = key ? key - plane : lowest;
    }
}

struct walk {
    struct os_pages *pages;
    void (*visit)(void *context, uintptr_t address, struct block block);
    void *context;
};

static void each_in_entries(const struct walk *walk, const uint32_t *entry, const uint32_t *end,
                            uintptr_t key) {
    uintptr_t granule = (uintptr_t)1 << blocks.granule_bits;
    for (; entry < end; entry++, key += granule) {
        if (!*entry) continue;
        struct block block;
        if (UNLIKELY(!blocks_decode_quickly(*entry, &block))) block = decode(entry, key);
        if (block.site) walk->visit(walk->context, address_of(key, *entry), block);
    }
}

/* Both keys are in one leaf. */
static void each_in_leaf(const struct walk *walk, uintptr_t key, uintptr_t last_key) {
    const uint32_t *first = blocks_entry_at(key);
    if (!first) return;
    uintptr_t end = (uintptr_t)(blocks_entry_at(last_key) + 1);
    for (struct address_range part = {(uintptr_t)first, 0};
         (part = os_pages_next(walk->pages, part.start + part.size, end, false)).size;) {
        const uint32_t *entry = (const uint32_t *)part.start;
        each_in_entries(walk, entry, entry + part.size / sizeof *entry,
                        key + ((uintptr_t)(entry - first) << blocks.granule_bits));
    }
}

void blocks_each(uintptr_t start, uintptr_t end, struct os_pages *pages,
                 void (*visit)(void *context, uintptr_t address, struct block block),
                 void *context) {
    for (uintptr_t plane = 0; plane <= PLANE_ODD_WORD; plane += PLANE_ODD_WORD) {
        for (uintptr_t key = plane + start, last; key < plane + end; key = last + 1) {
            bool has_branch = blocks.roots[key >> BLOCKS_ROOT_SHIFT];
            last =
                key | (((uintptr_t)1 << (has_branch ? BLOCKS_LEAF_BITS : BLOCKS_ROOT_SHIFT)) - 1);
            each_in_leaf(&(struct walk){pages, visit, context}, key,
                         smaller(last, plane + end - 1));
        }
    }
}
