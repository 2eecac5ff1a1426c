#include "runtime/sources/leaks/library_heap.h"

#include "runtime/core/tree.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/scan.h"
#include "runtime/text.h"
#include "runtime/unwind/modules.h"

/* Another library that supplies malloc may also hold the program's data. */
static bool is_only_an_allocator;

void library_heap_start(void) {
    static const char *const names[] = {"libjemalloc", "libtcmalloc", "libmimalloc"};
    if (heap.allocator_is_system) return;
    mappings_start(); /* the kernel merges its mappings with the program's */
    const struct module *module = module_at(heap.allocator.start);
    for (size_t i = 0; module && i < COUNT_OF(names); i++)
        is_only_an_allocator |= text_after(text_base_name(module->path), names[i]) != NULL;
}

enum mapping_maker library_heap_maker(uintptr_t start, uintptr_t *end) {
    return heap.allocator_is_system ? MAKER_UNKNOWN : mappings_maker(start, end);
}

/* A library that is loaded late may end just below the allocator's memory. */
static bool has_zeroed_variables(const struct scan *scan, const struct region *region) {
    if (region == scan->regions || region[-1].os.kind != OS_REGION_DATA ||
        region[-1].os.end != region->os.start)
        return false;
    return !os_modules_need_no_lock() ||
           range_holds(os_module_extent(region->os.start - 1), region->os.start);
}

static void mark_if_loaders(void *scan, uintptr_t record) {
    struct region *region = scan_region_at(scan, record);
    if (region && !region->heap_block) region->is_programs = true;
}

/* What it mapped before cairn started, or by system calls of its own, is told by holding blocks or
 * by being pointed at from its variables. */
static void mark_regions(struct scan *scan) {
    os_each_module_record(mark_if_loaders, scan);
    EACH_REGION(region, scan) {
        bool is_variables =
            region->os.kind == OS_REGION_DATA || region->os.kind == OS_REGION_ANONYMOUS;
        region->is_programs |= has_zeroed_variables(scan, region);
        if (!is_variables || !range_holds(heap.allocator, region->os.start)) continue;
        uintptr_t end = smaller(region->os.end, heap.allocator.start + heap.allocator.size);
        for (struct address_range part = {region->os.start, 0};
             (part = os_pages_next(scan->pages, part.start + part.size, end, true)).size;) {
            for (size_t i = 0; i < part.size / sizeof(uintptr_t); i++) {
                struct region *target = scan_region_at(scan, ((const uintptr_t *)part.start)[i]);
                if (target && target->maker != MAKER_PROGRAM) target->is_allocators = true;
            }
        }
    }
}

void library_heap_find(struct scan *scan, struct range_list *holes) {
    if (heap.allocator_is_system) return;
    /* tcmalloc's caches are among its variables, and keep the addresses that they have given out.
     */
    if (is_only_an_allocator)
        range_list_add(holes, heap.allocator.start, heap.allocator.start + heap.allocator.size);
    mark_regions(scan);
    EACH_REGION(region, scan) {
        if (region->os.kind == OS_REGION_ANONYMOUS &&
            ((is_only_an_allocator && region->maker == MAKER_ALLOCATOR) ||
             (region->is_allocators && !region->is_programs)))
            range_list_add(holes, region->os.start, region->os.end);
    }
}

/* Where its variables are no roots, what it has from other libraries' functions counts too. */
static void trace_if_allocators(void *context, uintptr_t address) {
    enum { MAX_DEPTH = 8 };
    struct scan *scan = context;
    site_id site = blocks_find(address).site;
    cairn_context path = site_is_inherited(site) ? CAIRN_ROOT : site_at(site)->node;
    for (int left = is_only_an_allocator ? MAX_DEPTH : 1; path && left--; path = tree_parent(path))
        if (tree_frame_record(tree_frame(path))->module == scan->landmarks->allocator_id)
            trace_pointer(scan, address);
}

void library_heap_trace_blocks(struct scan *scan) {
    if (scan->landmarks->allocator_id && scan->own_blocks_left)
        index_each_unvisited(&scan->index, 0, trace_if_allocators, scan);
}
