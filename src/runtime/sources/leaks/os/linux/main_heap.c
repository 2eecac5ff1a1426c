/* main_heap.c: once brk has failed, glibc's main heap goes on in mappings that look like the
 * program's own. Their free memory is full of stale pointers. */
#include "runtime/sources/leaks/scan.h"

static bool may_hold_heap(const struct region *region) {
    return region->os.is_readable &&
           (region->os.kind == OS_REGION_ANONYMOUS || region->os.kind == OS_REGION_DATA);
}

static bool has_block_outside_break(struct scan *scan) {
    EACH_REGION(region, scan)
        if (may_hold_heap(region) && region->heap_block &&
            os_is_in_main_heap(scan->pages, region->heap_block))
            return true;
    return false;
}

static uint64_t size_of_break(const struct scan *scan) {
    uint64_t size = 0;
    EACH_REGION(region, scan)
        if (region->os.kind == OS_REGION_BREAK) size += region->os.end - region->os.start;
    return size;
}

bool main_heap_visit_outside_break(struct scan *scan,
                                   void (*visit)(void *context, struct address_range part),
                                   void *context) {
    struct os_main_heap main_heap;
    if (!os_find_main_heap(scan->pages, &main_heap)) return !has_block_outside_break(scan);
    /* It remembers the last chunk that it split, which may since have become part of a block. */
    visit(context, main_heap.arena);
    uint64_t found = size_of_break(scan);
    if (main_heap.end) {
        /* An emulator may not say which mapping is brk's. */
        if (!found)
            visit(context, (struct address_range){main_heap.end - main_heap.size, main_heap.size});
        return true;
    }
    size_t page_size = os_page_size();
    uintptr_t at = 0;
    EACH_REGION(region, scan) {
        if (!may_hold_heap(region)) continue;
        at = larger(at, region->os.start);
        for (struct address_range part;
             (part = os_pages_next(scan->pages, at, region->os.end, true)).size;) {
            for (at = part.start; range_holds(part, at);) {
                uint64_t size = os_main_heap_piece(scan->pages, &main_heap, at);
                if (size) visit(context, (struct address_range){at, size});
                found += size;
                at += larger(size, page_size);
            }
        }
    }
    return found >= main_heap.size;
}
