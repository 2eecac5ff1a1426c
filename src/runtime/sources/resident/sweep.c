#include "runtime/sources/resident/sweep.h"

#include "runtime/base/arena.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/sampled_blocks.h"
#include "runtime/sources/resident/residency.h"

struct pinner {
    struct block block;
    uint64_t bytes, trimmable;
};

/* An arena's heaps lie in any order, so what one keeps of the one before is settled at the end. */
struct swept_heap {
    struct os_arena_heap os;
    struct pinner first;    /* its lowest block, not charged yet */
    struct free_memory top; /* what its free end added to the sweep's `free` */
    bool is_top_pinned;
};

static struct {
    struct swept_heap *items; /* in order of address */
    size_t capacity;
} heaps;

struct region {
    struct sweep *sweep;
    struct swept_heap *heap; /* NULL outside threads' arenas */
    bool is_first_below;     /* `below` is that heap's lowest block */
    struct address_range pages;
    uintptr_t cursor; /* the end of the last block's footprint */
    struct pinner below;
    uint64_t own_pages; /* resident bytes of the pages of blocks that are mapped alone */
    struct block charged;
    uint64_t *row;
};

static struct residency residency SPARSE;

void sweep_start(void) { heaps = (__typeof__(heaps)){0}; }

/* With the padding. Other allocators round up to one of four sizes in each doubling, or finer. */
static struct address_range footprint(uintptr_t address, uint64_t size) {
    if (heap.has_chunks)
        return (struct address_range){
            address - GLIBC_CHUNK_HEADER,
            larger(round_up(size + GLIBC_CHUNK_HEADER, GLIBC_CHUNK_ALIGNMENT),
                   GLIBC_SMALLEST_CHUNK)};
    unsigned bits = 63 - (unsigned)__builtin_clzl(size | 64);
    return (struct address_range){address, round_up(size + !size, (uintptr_t)1 << (bits - 2))};
}

static void charge(struct region *region, const struct pinner *pinner) {
    struct sweep *sweep = region->sweep;
    if (!pinner->bytes) return;
    sweep->free.pinned += pinner->bytes;
    sweep->free.pinned_trimmable += pinner->trimmable;
    if (!sweep->metrics || site_is_inherited(pinner->block.site)) return;
    if (!region->row || pinner->block.site != region->charged.site) {
        region->charged = pinner->block;
        region->row = snapshot_metrics_row(sweep->metrics, site_at(pinner->block.site)->node,
                                           pinner->block.size);
    }
    region->row[PINNED_BYTES] += pinner->bytes;
    region->row[TRIMMABLE_BYTES] += pinner->trimmable;
    region->row[PINNED_COUNT]++;
    region->row[PINNING_BYTES] += pinner->block.size;
}

static void charge_below(struct region *region) {
    if (region->is_first_below)
        region->heap->first = region->below;
    else
        charge(region, &region->below);
}

/* Free memory that shares a page with a block is that block's doing. Returns the resident bytes of
 * the whole pages between. */
static uint64_t split_gap(struct region *region, uintptr_t end, struct pinner *above) {
    uintptr_t start = region->cursor;
    if (start >= end || (heap.has_chunks && end - start < GLIBC_SMALLEST_CHUNK)) return 0;
    uintptr_t head = heap.has_chunks ? GLIBC_FREE_CHUNK_HEAD : 0;
    uintptr_t first = region->below.block.site ? smaller(page_ceiling(start + head), end) : start;
    uintptr_t last = larger(first, page_floor(end));
    region->below.bytes += resident_bytes(&residency, start, first);
    uint64_t whole = resident_bytes(&residency, first, last);
    above->bytes += resident_bytes(&residency, last, end);
    return whole;
}

/* The part of the last block that lies in this region, from `start` on. */
static void count_block(struct region *region, uintptr_t start) {
    struct sweep *sweep = region->sweep;
    uintptr_t end = smaller(sweep->block_end, range_end(region->pages));
    if (start >= end) return;
    uint64_t resident = resident_bytes(&residency, start, end);
    sweep->live += resident;
    sweep->absent += end - start - resident;
}

/* What looked like the top of the heap has a block above it after all. */
static uint64_t take_back(struct sweep *sweep, struct free_memory *top) {
    uint64_t bytes = top->loose;
    sweep->free.loose -= bytes;
    sweep->free.loose_trimmable -= top->loose_trimmable;
    *top = (struct free_memory){0};
    return bytes;
}

static bool visit_heap_block(void *argument, uintptr_t address, struct block block) {
    struct region *region = argument;
    if (region->sweep->every_block) {
        struct address_range taken = footprint(address, block.size);
        struct pinner above = {.block = block};
        uint64_t whole =
            split_gap(region, taken.start, &above) + take_back(region->sweep, &region->sweep->top);
        if (heap.has_chunks) { /* free shrinks its heaps only from the top */
            above.bytes += whole;
            above.trimmable = whole;
        } else {
            region->sweep->free.loose += whole;
        }
        charge_below(region);
        region->is_first_below = region->heap && !region->heap->first.block.site;
        region->below = above;
        region->cursor = region->sweep->footprint_end = range_end(taken);
    }
    region->sweep->block_end = address + block.size;
    count_block(region, address);
    return true;
}

/* Of the `top` bytes in whole pages above the last block. */
static uint64_t trimmable_of_top(const struct region *region, enum area_kind kind, uint64_t top) {
    if (!region->heap) return heap.has_chunks && kind == AREA_BREAK ? top : 0;
    uintptr_t kept_from = larger(page_floor(region->heap->os.trimmable_until), region->cursor);
    return top - smaller(top, resident_bytes(&residency, kept_from, region->sweep->heap_end));
}

static void finish_heap(struct region *region, enum area_kind kind) {
    struct sweep *sweep = region->sweep;
    sweep->heap_end = range_end(region->pages);
    if (!sweep->every_block) return;
    struct pinner nothing = {0};
    uint64_t top = split_gap(region, sweep->heap_end, &nothing);
    uint64_t trimmable = trimmable_of_top(region, kind, top);
    charge_below(region);
    sweep->top.loose += top;
    sweep->top.loose_trimmable += trimmable;
    sweep->free.loose += top;
    sweep->free.loose_trimmable += trimmable;
    if (region->heap) region->heap->top = sweep->top;
}

static struct address_range lone_mapping(const struct sweep *sweep, uintptr_t block) {
    return heap.has_chunks ? os_lone_mapping(sweep->table, block) : (struct address_range){0};
}

static void count_own_pages(struct region *region, uintptr_t start, uintptr_t end) {
    region->own_pages += resident_bytes(&residency, larger(start, region->cursor), end);
    region->cursor = region->sweep->footprint_end = larger(end, region->cursor);
}

static bool visit_lone_block(void *argument, uintptr_t address, struct block block) {
    struct region *region = argument;
    struct address_range mapping = lone_mapping(region->sweep, address);
    region->sweep->block_end = address + block.size;
    if (mapping.size)
        count_own_pages(region, mapping.start, range_end(mapping));
    else
        count_own_pages(region, page_floor(address - 1), page_ceiling(address + block.size));
    count_block(region, address);
    return true;
}

static void count_unrecorded_lone_blocks(struct region *region) {
    uint64_t before = region->own_pages;
    count_own_pages(
        region, region->cursor,
        os_skip_lone_mappings(region->sweep->table, region->cursor, range_end(region->pages)));
    region->sweep->lone += region->own_pages - before;
}

struct heap_search {
    const struct sweep *sweep;
    uintptr_t block;
};

/* glibc maps a block alone, next to whatever else the process maps, if it is large, was large
 * before a realloc, or has a large alignment. */
static bool look_for_heap(void *argument, uintptr_t address, struct block block) {
    struct heap_search *search = argument;
    if (heap.has_chunks && (block.size >= ENTRY_LONG || lone_mapping(search->sweep, address).size))
        return true;
    search->block = address;
    return false;
}

static bool holds_heap(struct sweep *sweep, struct address_range pages) {
    struct heap_search search = {.sweep = sweep};
    blocks_each(sweep->table, pages, BLOCKS_ALIGNED, look_for_heap, &search);
    uintptr_t block = search.block;
    if (block && heap.has_chunks && os_is_in_unknown_heap(sweep->table, block))
        sweep->has_unknown_heap = true;
    return block || (!heap.allocator_is_system && sampled_has_any_in(pages));
}

/* NULL if there is no memory. */
static struct swept_heap *record_of(struct sweep *sweep, const struct os_arena_heap *found) {
    size_t count = sweep->heap_count;
    if (count && heaps.items[count - 1].os.range.start == found->range.start)
        return &heaps.items[count - 1];
    sweep->has_unknown_heap |= !found->trimmable_until;
    struct swept_heap *items = arena_make_room(heaps.items, count, &heaps.capacity, sizeof *items);
    if (!items) return NULL;
    heaps.items = items;
    heaps.items[count] = (struct swept_heap){.os = *found};
    return &heaps.items[sweep->heap_count++];
}

static bool ends_arena_heap(const struct sweep *sweep, uintptr_t address) {
    const struct swept_heap *last = sweep->heap_count ? &heaps.items[sweep->heap_count - 1] : NULL;
    return last && range_end(last->os.range) == address;
}

uint64_t sweep_pages(struct sweep *sweep, struct address_range pages, enum area_kind kind,
                     const struct os_arena_heap *arena_heap, uint64_t resident) {
    bool goes_on = pages.start == sweep->heap_end && !ends_arena_heap(sweep, pages.start) &&
                   !(arena_heap && arena_heap->range.start == pages.start);
    bool is_heap = kind == AREA_BREAK || arena_heap ||
                   (goes_on && sweep->block_end > pages.start) || holds_heap(sweep, pages);
    if (!goes_on) sweep->top = (struct free_memory){0};
    struct region region = {.sweep = sweep,
                            .heap = arena_heap ? record_of(sweep, arena_heap) : NULL,
                            .pages = pages,
                            .cursor = larger(pages.start, sweep->footprint_end)};
    residency_begin(&residency, range_end(pages));
    if (!is_heap) region.own_pages = resident_bytes(&residency, pages.start, region.cursor);
    count_block(&region, pages.start);
    if (!is_heap && heap.has_chunks && !heap_sees_every_block())
        count_unrecorded_lone_blocks(&region);
    blocks_each(sweep->table, pages, sweep->every_block || !is_heap ? BLOCKS_ALIGNED : BLOCKS_LONG,
                is_heap ? visit_heap_block : visit_lone_block, &region);
    if (is_heap) finish_heap(&region, kind);
    return is_heap ? resident : smaller(region.own_pages, resident);
}

static struct swept_heap *heap_before(const struct sweep *sweep, const struct swept_heap *later) {
    for (size_t i = 0; later->os.previous && i < sweep->heap_count; i++)
        if (heaps.items[i].os.range.start == later->os.previous) return &heaps.items[i];
    return NULL;
}

/* free gives back an arena's heaps from the newest down, so a heap's lowest block also keeps the
 * free end of the one before, and any empty ones between. */
static void pin_older_heaps(struct sweep *sweep, struct swept_heap *pinning) {
    for (struct swept_heap *older = pinning;
         (older = heap_before(sweep, older)) && !older->is_top_pinned;) {
        older->is_top_pinned = true;
        pinning->first.trimmable += older->top.loose_trimmable;
        pinning->first.bytes += take_back(sweep, &older->top);
        if (older->first.block.site) return;
    }
}

void sweep_finish(struct sweep *sweep) {
    struct region region = {.sweep = sweep};
    for (size_t i = 0; i < sweep->heap_count; i++) {
        if (!heaps.items[i].first.block.site) continue;
        pin_older_heaps(sweep, &heaps.items[i]);
        charge(&region, &heaps.items[i].first);
    }
}
