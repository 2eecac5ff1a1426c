/* follow_pointers.c: following pointers. Any aligned word that points into a block, or just past
 * it, counts as one, whatever its top bits are. */
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/library_blocks.h"
#include "runtime/sources/leaks/scan.h"

enum {
    WORD = sizeof(uintptr_t),
    PAGE = 1 << INDEX_PAGE_BITS,
    /* Below this, reading a block is cheaper than asking which of its pages were touched. */
    LARGE_BLOCK = 16 << 10,
    PREFETCH_DISTANCE = 8,
    SMALL_INT = 1 << 15,
    BOTH_PLANES = INDEX_PLANES, /* for what is reachable */
    MEMBERS,                    /* no plane: lost blocks are marked, and not followed */
    /* Low bits that can hold a tag too. */
    TAG_ALIGNMENT = 16,
};

typedef uintptr_t __attribute__((may_alias)) word;

/* How one piece of memory is read. */
struct reading {
    int plane;
    bool is_c_library, is_stack;
    uintptr_t block; /* for MEMBERS */
};

/* A small int stored over the low half of a stale pointer leaves an address next to a multiple of
 * 4 GiB. Every stack has such words, and they would hide a large lost block that lies across one.
 * Near a block's start it is more likely a true pointer: one arena in 64 begins at such a place. */
static bool is_half_overwritten(uintptr_t pointer, uintptr_t start) {
    return (uint32_t)(pointer + SMALL_INT) < 2 * SMALL_INT && pointer - start >= 2 * SMALL_INT;
}

/* A stack that grows downwards is known by such a pointer. But it may mean what follows the block:
 * glibc's next chunk, or in an allocator library the next block, freed or about to be allocated. */
static bool points_past_end(const struct scan *scan, uintptr_t start, uint64_t size,
                            struct reading reading) {
    bool may_be_allocators = reading.is_c_library || reading.is_stack;
    if (heap.has_chunks) return !may_be_allocators || !os_is_next_chunk(start + size, start + size);
    if (heap.allocator_is_system || library_blocks_usable_size(start, size) > size) return true;
    /* new T[0] gives the address after a count of 0, which is all that its block holds. */
    if (size == WORD) return !scan->has_unreadable_blocks && *(const word *)start == 0;
    return !may_be_allocators && !library_blocks_may_have_started_at(start + size);
}

static bool points_to(const struct scan *scan, uintptr_t value, uintptr_t pointer, uintptr_t start,
                      struct reading reading) {
    if (reading.is_stack && is_half_overwritten(pointer, start)) return false;
    /* Without its top bits, a pair of small numbers could be any address of a low heap. */
    if (arch_untagged(value) != pointer && pointer <= UINT32_MAX &&
        pointer - start >= TAG_ALIGNMENT)
        return false;
    uint64_t size = blocks_find(start).size;
    if (pointer - start == size) return points_past_end(scan, start, size, reading);
    return pointer - start < size &&
           (!reading.is_c_library || !os_is_next_chunk(pointer, start + size));
}

/* An array from new[] is known by the address after its count. */
static bool is_array_start(const struct scan *scan, uintptr_t pointer, uintptr_t start) {
    uint64_t size = blocks_find(start).size;
    if (pointer != start + WORD || size <= WORD || scan->has_unreadable_blocks) return false;
    uintptr_t count = *(const word *)start;
    return count && (size - WORD) % count == 0;
}

/* An owner points to the start of its parts, which point back into it. The nodes of an intrusive
 * list point into each other, but are of one size. */
static bool is_member(const struct scan *scan, uintptr_t pointer, uintptr_t start, uintptr_t of) {
    return start != of && (pointer == start || blocks_find(start).size == blocks_find(of).size ||
                           is_array_start(scan, pointer, start));
}

ALWAYS_INLINE void enqueue(struct scan *scan, uintptr_t start, struct cell *cell, int plane) {
    if (plane != 1) cell->unvisited[0] &= ~index_bit(start);
    if (plane != 0) cell->unvisited[1] &= ~index_bit(start);
    scan->queue[scan->queued++] = start;
}

ALWAYS_INLINE void read_words(struct scan *scan, uintptr_t start, uintptr_t end,
                              struct reading reading) {
    const struct index index = scan->index;
    for (uintptr_t at = round_up(start, WORD); at + WORD <= end; at += WORD) {
        uintptr_t value = *(const word *)at;
        uintptr_t pointer = value & ARCH_ADDRESS_MASK;
        if (pointer - index.lowest > index.highest - index.lowest) continue;
        struct cell *cell = NULL;
        uintptr_t block = index_candidate(&index, pointer, &cell);
        if (!block || !(cell->unvisited[reading.plane == 1] & index_bit(block)) ||
            (pointer != block && !points_to(scan, value, pointer, block, reading)))
            continue;
        if (reading.plane != MEMBERS)
            enqueue(scan, block, cell, reading.plane);
        else if (is_member(scan, pointer, block, reading.block))
            cell->members |= index_bit(block);
    }
}

static void read_range(struct scan *scan, struct address_range range, struct reading reading) {
    read_words(scan, range.start, range_end(range), reading);
}

static void read_touched(struct scan *scan, struct address_range range, struct reading reading) {
    for (struct address_range part = {range.start, 0};
         (part = os_pages_next(scan->pages, range_end(part), range_end(range), false)).size;)
        read_range(scan, part, reading);
}

/* A block may have guard pages, be mostly untouched, or be a stack. */
static void read_block_by_regions(struct scan *scan, uintptr_t start, uintptr_t end,
                                  struct reading reading) {
    EACH_REGION_IN(region, scan, start, end) {
        if (!region->os.is_readable) continue;
        struct address_range part = {larger(start, region->os.start), 0};
        uintptr_t part_end = smaller(end, region->os.end);
        while ((part = range_list_next_gap(&scan->dead_stack, range_end(part), part_end)).size)
            (end - start < PAGE ? read_range : read_touched)(scan, part, reading);
    }
}

/* The program may use all that malloc_usable_size grants. */
ALWAYS_INLINE uint64_t usable_size(const struct scan *scan, uintptr_t start, uint64_t size) {
    if (!heap.has_chunks) return library_blocks_usable_size(start, size);
    if (UNLIKELY(start % PAGE == 0 || scan->has_unreadable_blocks)) {
        const struct region *region = scan_region_at(scan, start - WORD);
        if (!region || !region->os.is_readable) return size;
    }
    return larger(size, glibc_usable_size(start, ((const word *)start)[-1], size));
}

ALWAYS_INLINE struct block read_block(struct scan *scan, uintptr_t start, struct reading reading) {
    const uint32_t *entry = start % 16 ? NULL : blocks_entry_at(start);
    struct block block;
    if (UNLIKELY(!entry || !blocks_decode_quickly(*entry, &block))) block = blocks_find(start);
    uintptr_t end = start + usable_size(scan, start, block.size);
    /* A guard that madvise installs shows in no region, and may be in any block of whole pages. */
    bool may_have_holes = start % PAGE == 0 || scan->has_dead_stack_in_blocks;
    if (UNLIKELY(end - start >= (may_have_holes ? PAGE : LARGE_BLOCK) ||
                 scan->has_unreadable_blocks || ((start + block.size - 1) ^ (end - 1)) >= PAGE))
        read_block_by_regions(scan, start, end, reading);
    else
        read_words(scan, start, end, reading);
    return block;
}

/* Reads the queue's block at `head`, which adds to the queue. */
ALWAYS_INLINE struct block read_queued(struct scan *scan, size_t head, int plane) {
    if (head + PREFETCH_DISTANCE < scan->queued) {
        uintptr_t later = scan->queue[head + PREFETCH_DISTANCE];
        __builtin_prefetch((const void *)(later - WORD));
        __builtin_prefetch((const void *)later);
        __builtin_prefetch(blocks_entry_at(later));
    }
    return read_block(scan, scan->queue[head], (struct reading){.plane = plane});
}

static void count_reached(struct scan *scan, struct block block) {
    scan->own_blocks_left -= !scan->has_inherited_blocks || !site_is_inherited(block.site);
}

static void mark_queued(struct scan *scan) {
    for (size_t head = 0; head < scan->queued && scan->own_blocks_left; head++)
        count_reached(scan, read_queued(scan, head, BOTH_PLANES));
    scan->queued = 0;
}

void follow_words(struct scan *scan, struct address_range words) {
    read_range(scan, words, (struct reading){.plane = BOTH_PLANES});
    mark_queued(scan);
}

void follow_registers(struct scan *scan, struct address_range words) {
    read_range(scan, words, (struct reading){.plane = BOTH_PLANES, .is_stack = true});
    mark_queued(scan);
}

void follow_pointer(struct scan *scan, uintptr_t pointer) {
    follow_words(scan, (struct address_range){(uintptr_t)&pointer, WORD});
}

void follow_table(struct scan *scan, uintptr_t pointer) {
    read_range(scan, (struct address_range){(uintptr_t)&pointer, WORD},
               (struct reading){.plane = BOTH_PLANES});
    if (scan->queued) read_queued(scan, 0, BOTH_PLANES);
    for (size_t i = 0; i < scan->queued; i++) count_reached(scan, blocks_find(scan->queue[i]));
    scan->queued = 0;
}

/* Returns where it got to, which may be far past `end` if a block lies there. */
static uintptr_t read_between_blocks(struct scan *scan, uintptr_t at, uintptr_t end,
                                     struct reading reading) {
    while (at < end) {
        size_t size = smaller(end, (at | (PAGE - 1)) + 1) - at;
        if (index_page_has_blocks(&scan->index, at)) {
            struct cell *cell = NULL;
            uintptr_t block = index_candidate(&scan->index, at, &cell);
            uintptr_t block_end =
                block ? block + usable_size(scan, block, blocks_find(block).size) : 0;
            if (block_end > at) {
                at = round_up(block_end, WORD);
                continue;
            }
            size = WORD;
        }
        read_range(scan, (struct address_range){at, size}, reading);
        at += size;
    }
    return at;
}

void follow_memory(struct scan *scan, const struct region *region, uintptr_t start, uintptr_t end) {
    struct reading reading = {.plane = BOTH_PLANES,
                              .is_c_library = region->os.kind == OS_REGION_DATA &&
                                              range_holds(scan->modules->library, start),
                              .is_stack = region->os.kind == OS_REGION_STACK || region->has_thread};
    bool private_only = region->os.kind == OS_REGION_DATA || region->os.kind == OS_REGION_CONSTANT;
    for (uintptr_t at = round_up(start, WORD); scan->own_blocks_left;) {
        struct address_range touched = os_pages_next(scan->pages, at, end, private_only);
        /* A protection key can forbid what the region allows. */
        if (!touched.size || (at <= start && !os_can_read(touched.start))) return;
        at = read_between_blocks(scan, touched.start, range_end(touched), reading);
        mark_queued(scan);
    }
}

void follow_page(struct scan *scan, uintptr_t start) {
    read_between_blocks(scan, start, start + os_page_size(),
                        (struct reading){.plane = BOTH_PLANES});
    mark_queued(scan);
}

void follow_span(struct scan *scan, uintptr_t start, uintptr_t end) {
    EACH_REGION_IN(region, scan, start, end)
        if (region->os.is_readable)
            follow_memory(scan, region, larger(start, region->os.start),
                          smaller(end, region->os.end));
}

uintptr_t scan_block_around(const struct scan *scan, uintptr_t address) {
    struct cell *cell = NULL;
    uintptr_t block =
        address >> ARCH_ADDRESS_BITS ? 0 : index_candidate(&scan->index, address, &cell);
    return block && address - block < blocks_find(block).size ? block : 0;
}

void follow_members(struct scan *scan, uintptr_t block) {
    read_block(scan, block, (struct reading){.plane = MEMBERS, .block = block});
}

void follow_lost(struct scan *scan, int plane, uintptr_t first,
                 void (*visit)(void *context, uintptr_t address, struct block block),
                 void *context) {
    struct cell *cell = index_cell(&scan->index, first);
    if (cell->unvisited[plane] & index_bit(first)) enqueue(scan, first, cell, plane);
    for (size_t head = 0; head < scan->queued; head++) {
        struct block block = read_queued(scan, head, plane);
        if (visit) visit(context, scan->queue[head], block);
    }
    scan->queued = 0;
}
