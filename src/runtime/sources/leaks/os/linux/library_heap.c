#include "runtime/sources/leaks/os/linux/library_heap.h"

#include "runtime/profile/call_tree.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/scan.h"
#include "runtime/unwind/modules.h"
#include "runtime/util/text.h"

static struct address_range arenas[160]; /* unused places are empty */

void library_heap_add_arena(struct address_range memory) {
    static size_t count;
    size_t index = FETCH_ADD(count, 1);
    if (index < COUNT_OF(arenas)) arenas[index] = memory;
}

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

static void visit_variables(struct scan *scan, void (*visit)(struct scan *scan, uintptr_t word)) {
    uintptr_t end = range_end(heap.allocator);
    EACH_REGION_IN(region, scan, heap.allocator.start, end) {
        if (region->os.kind != OS_REGION_DATA && region->os.kind != OS_REGION_ANONYMOUS) continue;
        for (struct address_range part = {larger(region->os.start, heap.allocator.start), 0};
             (part =
                  os_pages_next(scan->pages, range_end(part), smaller(region->os.end, end), true))
                 .size;)
            for (size_t i = 0; i < part.size / sizeof(uintptr_t); i++)
                visit(scan, ((const uintptr_t *)part.start)[i]);
    }
}

/* A mapping of the program's may start where one of the library's ends. */
static void mark_target(struct scan *scan, uintptr_t pointer) {
    struct region *target = scan_region_at(scan, pointer);
    if (target && target->maker != MAKER_PROGRAM) target->is_allocators = true;
}

/* What it mapped before cairn started, or by system calls of its own, is told by holding blocks or
 * by being pointed at from its variables. */
static void mark_regions(struct scan *scan) {
    os_each_module_record(mark_if_loaders, scan);
    EACH_REGION(region, scan) region->is_programs |= has_zeroed_variables(scan, region);
    visit_variables(scan, mark_target);
}

void library_heap_find(struct scan *scan, struct range_list *holes) {
    if (heap.allocator_is_system) return;
    /* tcmalloc's caches are among its variables, and keep the addresses that they gave out. */
    if (is_only_an_allocator)
        range_list_add(holes, heap.allocator.start, range_end(heap.allocator));
    mark_regions(scan);
    for (const struct address_range *arena = arenas; arena < arenas + COUNT_OF(arenas); arena++)
        range_list_add(holes, arena->start, arena->start + arena->size);
    EACH_REGION(region, scan) {
        if (region->os.kind == OS_REGION_ANONYMOUS &&
            ((is_only_an_allocator && region->maker == MAKER_ALLOCATOR) ||
             (region->is_allocators && !region->is_programs)))
            range_list_add(holes, region->os.start, region->os.end);
    }
}

/* Its frames alone do not make a block its own: operator new may call malloc for the program. */
static void follow_if_allocators(struct scan *scan, uintptr_t pointer) {
    enum { MAX_DEPTH = 8 };
    site_id site = scan_block_around(scan, pointer) ? blocks_find(pointer).site : 0;
    cairn_context path = !site || site_is_inherited(site) ? CAIRN_ROOT : site_at(site)->node;
    for (int left = MAX_DEPTH; path && left--; path = call_tree_parent(path))
        if (call_tree_frame_record(call_tree_frame(path))->module == scan->modules->allocator_id)
            follow_pointer(scan, pointer);
}

void library_heap_follow_blocks(struct scan *scan) {
    if (is_only_an_allocator && scan->own_blocks_left) visit_variables(scan, follow_if_allocators);
}
