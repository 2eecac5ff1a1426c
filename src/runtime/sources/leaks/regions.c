/* regions.c: what is mapped, and where the blocks are. */
#include "runtime/sources/leaks/scan.h"
#include "runtime/sources/leaks/scratch.h"

struct block_visitor {
    struct scan *scan;
    struct region *region;
};

static bool add_region(void *context, struct os_region found) {
    struct scan *scan = context;
    /* The list is read in pieces, between which the scratch may grow and regions merge. */
    if (scan->region_count)
        found.start = larger(found.start, scan->regions[scan->region_count - 1].os.end);
    for (uintptr_t end = found.end; found.start < end; found.start = found.end) {
        found.end = end;
        enum mapping_maker maker = library_heap_maker(found.start, &found.end);
        struct region *regions =
            scratch_make_room(scan->regions, scan->region_count, sizeof *regions);
        if (!regions) return false;
        regions[scan->region_count++] = (struct region){.os = found, .maker = maker};
        scan->regions = regions;
    }
    return true;
}

static void join_readable_regions(struct scan *scan) {
    for (size_t i = scan->region_count; i--;) {
        struct region *region = &scan->regions[i];
        bool adjoins = i + 1 < scan->region_count && region[1].os.start == region->os.end;
        region->readable_until = !region->os.is_readable ? region->os.start
                                 : adjoins               ? region[1].readable_until
                                                         : region->os.end;
    }
}

static bool add_block(void *context, uintptr_t address, struct block block) {
    const struct block_visitor *visitor = context;
    struct scan *scan = visitor->scan;
    index_add(&scan->index, address, block.size);
    scan->own_blocks_left += !site_is_inherited(block.site);
    scan->has_unreadable_blocks |= address + block.size > visitor->region->readable_until;
    if (os_is_mapped_chunk(address, block.size)) return true;
    visitor->region->is_allocators = true;
    visitor->region->heap_block = address;
    return true;
}

bool scan_list_regions(struct scan *scan) {
    if (!os_each_region(add_region, scan) || !scan->region_count) return false;
    join_readable_regions(scan);
    if (!index_start(&scan->index)) return true;
    /* Region by region, which leaves out any block whose memory went away unseen. */
    EACH_REGION(region, scan) {
        struct address_range range = {region->os.start, region->os.end - region->os.start};
        blocks_each(scan->pages, range, BLOCKS_ALIGNED, add_block,
                    &(struct block_visitor){scan, region});
        blocks_each(scan->pages, range, BLOCKS_UNALIGNED, add_block,
                    &(struct block_visitor){scan, region});
    }
    scan->has_inherited_blocks = scan->own_blocks_left < scan->index.count;
    scan->queue = scratch_allocate((scan->index.count + 1) * sizeof *scan->queue);
    return true;
}

struct region *scan_region_from(const struct scan *scan, uintptr_t address) {
    size_t low = 0;
    for (size_t high = scan->region_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (scan->regions[middle].os.end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return scan->regions + low;
}

struct region *scan_region_at(const struct scan *scan, uintptr_t address) {
    struct region *region = scan_region_from(scan, address);
    return region < scan->regions + scan->region_count && region->os.start <= address ? region
                                                                                      : NULL;
}
