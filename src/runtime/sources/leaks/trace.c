/* trace.c: following pointers. Any aligned word that points into a block counts as one. */
#include "runtime/sources/leaks/scan.h"

enum {
    WORD = sizeof(uintptr_t),
    PAGE = 1 << INDEX_PAGE_BITS,
    /* Below this, reading a block is cheaper than asking which of its pages were touched. */
    LARGE_BLOCK = 16 << 10,
    PREFETCH_DISTANCE = 8,
    SMALL_INT = 1 << 15,
    BOTH_PLANES = INDEX_PLANES, /* for what is reachable */
};

typedef uintptr_t __attribute__((may_alias)) word;

/* How one piece of memory is read. */
struct reading {
    int plane;
    bool is_c_library, is_stack;
};

/* A small int stored over the low half of a stale pointer leaves an address next to a multiple of
 * 4 GiB. Every stack has such words, and they would hide a large lost block that lies across one.
 * Near a block's start it is more likely a true pointer: one arena in 64 begins at such a place. */
static bool is_half_overwritten(uintptr_t pointer, uintptr_t start) {
    return (uint32_t)(pointer + SMALL_INT) < 2 * SMALL_INT && pointer - start >= 2 * SMALL_INT;
}

static bool points_inside(const struct scan *scan, uintptr_t pointer, uintptr_t start,
                          struct reading reading) {
    if (reading.is_stack && is_half_overwritten(pointer, start)) return false;
    uint64_t size = blocks_find(start).size;
    if (pointer - start < size)
        return !reading.is_c_library || !os_is_next_chunk(pointer, start + size);
    /* new T[0] gives the address after a count of 0, which is all that its block holds. */
    return size == WORD && pointer == start + WORD && !scan->has_unreadable_blocks &&
           *(const word *)start == 0;
}

ALWAYS_INLINE void take_in(struct scan *scan, uintptr_t start, struct cell *cell, int plane) {
    if (plane != 1) cell->unvisited[0] &= ~index_bit(start);
    if (plane != 0) cell->unvisited[1] &= ~index_bit(start);
    scan->queue[scan->queued++] = start;
}

ALWAYS_INLINE void read_words(struct scan *scan, uintptr_t start, uintptr_t end,
                              struct reading reading) {
    const struct index index = scan->index;
    for (uintptr_t at = round_up(start, WORD); at + WORD <= end; at += WORD) {
        uintptr_t pointer = arch_untagged(*(const word *)at);
        if (pointer - index.lowest > index.highest - index.lowest) continue;
        struct cell *cell = NULL;
        uintptr_t block = index_candidate(&index, pointer, &cell);
        if (block && cell->unvisited[reading.plane == 1] & index_bit(block) &&
            (pointer == block || points_inside(scan, pointer, block, reading)))
            take_in(scan, block, cell, reading.plane);
    }
}

static void read_range(struct scan *scan, struct address_range range, struct reading reading) {
    read_words(scan, range.start, range.start + range.size, reading);
}

/* A block may have guard pages, or be mostly untouched. */
static void read_block_warily(struct scan *scan, uintptr_t start, uintptr_t end, int plane) {
    for (const struct region *region = scan_region_from(scan, start);
         region < scan->regions + scan->region_count && region->os.start < end; region++) {
        if (!region->os.is_readable) continue;
        struct address_range part = {larger(start, region->os.start), 0};
        uintptr_t part_end = smaller(end, region->os.end);
        if (end - start < PAGE) {
            read_range(scan, (struct address_range){part.start, part_end - part.start},
                       (struct reading){.plane = plane});
            continue;
        }
        while ((part = os_pages_next(scan->pages, part.start + part.size, part_end, false)).size)
            read_range(scan, part, (struct reading){.plane = plane});
    }
}

/* Reads the queue's block at `head`, which adds to the queue. */
ALWAYS_INLINE struct block read_queued(struct scan *scan, size_t head, int plane) {
    if (head + PREFETCH_DISTANCE < scan->queued) {
        uintptr_t later = scan->queue[head + PREFETCH_DISTANCE];
        __builtin_prefetch((const void *)later);
        __builtin_prefetch(blocks_entry_at(later));
    }
    uintptr_t start = scan->queue[head];
    const uint32_t *entry = start % 16 ? NULL : blocks_entry_at(start);
    struct block block;
    if (UNLIKELY(!entry || !blocks_decode_quickly(*entry, &block))) block = blocks_find(start);
    /* A guard that madvise installs shows in no region, and may be in any block of whole pages. */
    if (UNLIKELY(block.size >= (start % PAGE ? LARGE_BLOCK : PAGE) || scan->has_unreadable_blocks))
        read_block_warily(scan, start, start + block.size, plane);
    else
        read_words(scan, start, start + block.size, (struct reading){.plane = plane});
    return block;
}

static void count_reached(struct scan *scan, struct block block) {
    scan->own_blocks_left -= !scan->has_inherited_blocks || !site_is_inherited(block.site);
}

static void mark_queued(struct scan *scan) {
    for (size_t head = 0; head < scan->queued && scan->own_blocks_left; head++)
        count_reached(scan, read_queued(scan, head, BOTH_PLANES));
    scan->queued = 0;
}

void trace_words(struct scan *scan, struct address_range words) {
    read_range(scan, words, (struct reading){.plane = BOTH_PLANES});
    mark_queued(scan);
}

void trace_pointer(struct scan *scan, uintptr_t pointer) {
    trace_words(scan, (struct address_range){(uintptr_t)&pointer, WORD});
}

void trace_table(struct scan *scan, uintptr_t pointer) {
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
            uintptr_t block_end = block ? block + blocks_find(block).size : 0;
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

void trace_memory(struct scan *scan, const struct region *region, uintptr_t start, uintptr_t end) {
    struct reading reading = {.plane = BOTH_PLANES,
                              .is_c_library = region->os.kind == OS_REGION_DATA &&
                                              range_holds(scan->landmarks->library, start),
                              .is_stack = region->os.kind == OS_REGION_STACK || region->has_thread};
    bool private_only = region->os.kind == OS_REGION_DATA || region->os.kind == OS_REGION_CONSTANT;
    for (uintptr_t at = round_up(start, WORD); scan->own_blocks_left;) {
        struct address_range touched = os_pages_next(scan->pages, at, end, private_only);
        /* A protection key can forbid what the region allows. */
        if (!touched.size || (at <= start && !os_can_read(touched.start))) return;
        at = read_between_blocks(scan, touched.start, touched.start + touched.size, reading);
        mark_queued(scan);
    }
}

void trace_span(struct scan *scan, uintptr_t start, uintptr_t end) {
    for (const struct region *region = scan_region_from(scan, start);
         region < scan->regions + scan->region_count && region->os.start < end; region++)
        if (region->os.is_readable)
            trace_memory(scan, region, larger(start, region->os.start),
                         smaller(end, region->os.end));
}

void trace_lost(struct scan *scan, int plane, uintptr_t first,
                void (*visit)(void *context, uintptr_t address, struct block block),
                void *context) {
    struct cell *cell = index_cell(&scan->index, first);
    if (cell->unvisited[plane] & index_bit(first)) take_in(scan, first, cell, plane);
    for (size_t head = 0; head < scan->queued; head++) {
        struct block block = read_queued(scan, head, plane);
        if (visit) visit(context, scan->queue[head], block);
    }
    scan->queued = 0;
}
