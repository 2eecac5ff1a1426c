#include "runtime/sources/heap/blocks.h"

#include "runtime/base/arena.h"
#include "runtime/os/space.h"

/* Only allocators that align to 8 bytes need the first of these planes. The second is for processes
 * with millions of sites, and for ignored blocks, which it keeps off the fast paths. */
#define PLANE_ODD_WORD ((uintptr_t)1 << ARCH_ADDRESS_BITS)
#define PLANE_WIDE_SITE ((uintptr_t)2 << ARCH_ADDRESS_BITS)
#define WIDE_IS_IGNORED ((uint32_t)1 << 31)

enum { LONG_ENTRIES = 2, LONG_PART_BITS = 32 - ENTRY_SITE_SHIFT };
enum { LEAF_SPAN = 1 << BLOCKS_LEAF_BITS, STRIDE = 64 };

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
    STORE_RELEASE(cut->last_address, first + LEAF_SPAN - 16);
}

/* A heap that has grown densely out of the leaf below is large and full of small blocks. Reaching
 * their entries would miss the TLB as often as reaching the blocks does. */
static void consider_huge_pages(uintptr_t first, uint32_t *leaf) {
    uint32_t *below = first ? blocks_entry_at(first - LEAF_SPAN) : NULL;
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
    uint32_t word = entry ? LOAD_RELAXED(*entry) : 0;
    if (!word || code_of(word) == ENTRY_CONTINUES) return (struct block){0};
    struct block block = {.size = code_of(word), .site = word >> ENTRY_SITE_SHIFT};
    if (block.size == ENTRY_LONG)
        block.size = entry[1] >> ENTRY_SITE_SHIFT | (uint64_t)(entry[2] >> ENTRY_SITE_SHIFT)
                                                        << LONG_PART_BITS;
    if (block.site - ENTRY_TIMERS < MAX_TIMERS) {
        block = block_with_timer(block, block.site - ENTRY_TIMERS);
        const struct timer *timer = timer_at(block_timer(block));
        block.site = timer ? LOAD_RELAXED(timer->site) : 0;
        return block;
    }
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
    uint32_t site = block.is_timed ? ENTRY_TIMERS + block_timer(block) : block.site;
    bool is_wide = !block.is_timed && (site >= ENTRY_TIMERS || block.is_ignored);
    if (UNLIKELY(is_wide) && !add_wide_site(key, block)) return false;
    *entry = blocks_encode(address, is_wide ? ENTRY_WIDE_SITE : site,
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

/* Searches skip STRIDE entries at a time, as most hold nothing of interest. This has no branches,
 * so that it is vectorised. */
static bool stride_has_any(const uint32_t *entries, bool only_long) {
    uint32_t any = 0;
    uint32_t any_long = 0;
    for (size_t i = 0; i < STRIDE; i++) {
        any |= entries[i];
        any_long |= code_of(entries[i]) == ENTRY_LONG;
    }
    return only_long ? any_long : any;
}

/* The key of the last block of one plane that starts in [lowest, address], or 0. */
static uintptr_t last_key_between(uintptr_t plane, uintptr_t lowest, uintptr_t address) {
    uintptr_t granule = (uintptr_t)1 << blocks.granule_bits;
    lowest = larger(lowest & -granule, granule);
    for (uintptr_t top = address & -granule, from; top >= lowest; top = from - granule) {
        from = larger(lowest, top & -(uintptr_t)LEAF_SPAN);
        const uint32_t *first = blocks_entry_at(plane | from);
        for (size_t i = first ? ((top - from) >> blocks.granule_bits) + 1 : 0, stop; i; i = stop) {
            stop = i - smaller(i, STRIDE);
            if (i >= STRIDE && !first[i - 1] && !stride_has_any(first + stop, false)) continue;
            while (i-- > stop) {
                uint32_t word = LOAD_RELAXED(first[i]);
                uintptr_t key = plane | (from + (i << blocks.granule_bits));
                if (word && code_of(word) != ENTRY_CONTINUES && address_of(key, word) <= address)
                    return key;
            }
        }
    }
    return 0;
}

struct block blocks_holding(uintptr_t address, size_t reach, uintptr_t *start) {
    if (address >> ARCH_ADDRESS_BITS || address <= reach) return (struct block){0};
    struct block block = blocks_find(*start = address & ~(uintptr_t)7);
    uintptr_t key = block.site ? 0 : last_key_between(0, address - reach, address);
    if (!key) return block;
    block = blocks_find(*start = address_of(key, LOAD_RELAXED(*blocks_entry_at(key))));
    return address - *start < block.size ? block : (struct block){0};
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
    if (add_wide_site(key, block) &&
        COMPARE_SWAP(*entry, word, word | (uint32_t)ENTRY_WIDE_SITE << ENTRY_SITE_SHIFT) &&
        block.is_timed)
        timer_give_back(block_timer(block));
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
    bool only_long;
    bool (*visit)(void *context, uintptr_t address, struct block block);
    void *context;
};

static bool each_in_stride(const struct walk *walk, const uint32_t *entries, uintptr_t key) {
    uintptr_t granule = (uintptr_t)1 << blocks.granule_bits;
    for (const uint32_t *entry = entries; entry < entries + STRIDE; entry++, key += granule) {
        uint32_t word = LOAD_RELAXED(*entry);
        if (!word || (walk->only_long && code_of(word) != ENTRY_LONG)) continue;
        struct block block;
        if (UNLIKELY(!blocks_decode_quickly(word, &block))) block = decode(entry, key);
        if (block.site && !walk->visit(walk->context, address_of(key, word), block)) return false;
    }
    return true;
}

static bool each_in_leaf(const struct walk *walk, uintptr_t key, uintptr_t end_key) {
    const uint32_t *first = blocks_entry_at(key);
    if (!first) return true;
    uintptr_t end = (uintptr_t)(first + ((end_key - key) >> blocks.granule_bits));
    for (size_t i = 0; (uintptr_t)(first + i) < end;) {
        struct address_range used = os_pages_next(walk->pages, (uintptr_t)(first + i), end, false);
        if (!used.size) break;
        for (i = (used.start - (uintptr_t)first) / sizeof *first / STRIDE * STRIDE;
             (uintptr_t)(first + i) < range_end(used); i += STRIDE)
            if (stride_has_any(first + i, walk->only_long) &&
                !each_in_stride(walk, first + i, key + (i << blocks.granule_bits)))
                return false;
    }
    return true;
}

void blocks_each(struct os_pages *pages, struct address_range range, enum blocks_filter filter,
                 bool (*visit)(void *context, uintptr_t address, struct block block),
                 void *context) {
    struct walk walk = {pages, filter == BLOCKS_LONG, visit, context};
    uintptr_t plane = filter == BLOCKS_UNALIGNED ? PLANE_ODD_WORD : 0;
    uintptr_t end = plane + smaller(range_end(range), (uintptr_t)1 << ARCH_ADDRESS_BITS);
    for (uintptr_t key = plane + range.start, stop; key < end; key = stop) {
        bool has_branch = LOAD_RELAXED(blocks.roots[key >> BLOCKS_ROOT_SHIFT]);
        stop = smaller(
            end, round_up(key + 1, has_branch ? LEAF_SPAN : (uintptr_t)1 << BLOCKS_ROOT_SHIFT));
        if (has_branch && !each_in_leaf(&walk, key, stop)) return;
    }
}
