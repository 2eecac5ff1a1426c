#include "runtime/sources/leaks/exemptions.h"

#include "runtime/base/arena.h"
#include "runtime/base/lock.h"
#include "runtime/base/state.h"
#include "runtime/sources/leaks/scan.h"

/* A program with coroutines registers a region for each stack. */
enum { BUCKET_BITS = 12 };

struct root_region {
    struct address_range range;
    struct root_region *next;
};

/* One store links or unlinks a region, so a fork at any instant leaves the child whole lists. */
static struct {
    struct root_region **buckets, *spare;
    bool has_lost_one;
} regions;

void exempt_block(uintptr_t pointer) { blocks_ignore_around(pointer); }

void exempt_allocations_begin(void) {
    this_thread.ignore_depth++;
    SIGNAL_FENCE();
    /* The fast paths never look at the depth, so this keeps the thread off them. */
    if (!guard_is_inside(this_thread.guard_word)) this_thread.guard_word = GUARD_IDLE;
}

void exempt_allocations_end(void) {
    if (this_thread.ignore_depth) this_thread.ignore_depth--;
}

static struct root_region **bucket_of(struct address_range range) {
    return &regions.buckets[hash_word(range.start) >> (64 - BUCKET_BITS)];
}

static void add_region(void *argument) {
    const struct address_range *range = argument;
    if (!regions.buckets) regions.buckets = arena_allocate_inherited(sizeof(void *) << BUCKET_BITS);
    struct root_region *region =
        regions.spare ? regions.spare : arena_allocate_inherited(sizeof *region);
    if (!regions.buckets || !region) {
        regions.has_lost_one = true;
        return;
    }
    regions.spare = region->next;
    RELEASE_FENCE();
    *region = (struct root_region){*range, *bucket_of(*range)};
    STORE_RELEASE(*bucket_of(*range), region);
}

static void remove_region(void *argument) {
    const struct address_range *range = argument;
    if (!regions.buckets) return;
    for (struct root_region **link = bucket_of(*range), *region; (region = *link);
         link = &region->next) {
        if (region->range.start != range->start || region->range.size != range->size) continue;
        *link = region->next;
        STORE_RELEASE(region->next, regions.spare);
        STORE_RELEASE(regions.spare, region);
        return;
    }
}

void exempt_region_add(struct address_range region) { run_locked(add_region, &region); }
void exempt_region_remove(struct address_range region) { run_locked(remove_region, &region); }

/* follow_span leaves out what lies in blocks, as an allocator's own memory is otherwise no root. */
static void follow_inside_blocks(struct scan *scan, uintptr_t start, uintptr_t end) {
    enum { PAGE = 1 << INDEX_PAGE_BITS };
    for (struct address_range part = {start, 0};
         (part = os_pages_next(scan->pages, range_end(part), end, false)).size;) {
        for (uintptr_t at = part.start, next; range_holds(part, at); at = next) {
            next = smaller(round_up(at + 1, PAGE), range_end(part));
            if (index_page_has_blocks(&scan->index, at) && os_can_read(at & ~(uintptr_t)(PAGE - 1)))
                follow_words(scan, (struct address_range){at, next - at});
        }
    }
}

static void follow_region(struct scan *scan, struct address_range range) {
    uintptr_t start = arch_untagged(range.start);
    if (start >> ARCH_ADDRESS_BITS) return;
    uintptr_t end = start + smaller(range.size, UINTPTR_MAX - start);
    follow_span(scan, start, end);
    EACH_REGION_IN(region, scan, start, end)
        if (region->os.is_readable && scan->own_blocks_left)
            follow_inside_blocks(scan, larger(start, region->os.start),
                                 smaller(end, region->os.end));
}

static void follow_if_ignored(void *scan, uintptr_t address) {
    if (blocks_find(address).is_ignored) follow_pointer(scan, address);
}

void follow_exemptions(struct scan *scan) {
    if (blocks.has_ignored && scan->own_blocks_left)
        index_each_unvisited(&scan->index, 0, follow_if_ignored, scan);
    for (size_t i = 0; regions.buckets && i < 1 << BUCKET_BITS; i++)
        for (const struct root_region *region = regions.buckets[i]; region && scan->own_blocks_left;
             region = region->next)
            follow_region(scan, region->range);
    if (regions.has_lost_one && scan->own_blocks_left) scan->failure = SCAN_NO_MEMORY;
}
