#include "runtime/sources/touch/objects.h"

#include "runtime/base/lock.h"
#include "runtime/core/samples.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/mmap/mappings.h"
#include "runtime/sources/resident/residency.h"
#include "runtime/sources/resident/resident.h"
#include "runtime/sources/resident/snapshot_metrics.h"
#include "runtime/sources/touch/pages.h"
#include "runtime/sources/touch/range_map.h"

enum {
    LONGEST_LOOK_BACK = 64 << 10, /* smaller blocks are found in the side table */
    BYTES_BETWEEN_TICKS = 256 << 10,
};

static struct {
    uint64_t threshold;
    struct snapshot_metrics untouched;
    bool is_incomplete;
} objects;

static struct residency residency SPARSE;

uint64_t objects_smallest_indexed_block(void) {
    return smaller(objects.threshold, LONGEST_LOOK_BACK);
}

static bool is_heap(const struct object *object) {
    return object->origin->record->kind == OBJECT_HEAP;
}

static struct address_range whole_pages(struct address_range range) {
    uintptr_t start = page_ceiling(range.start);
    return (struct address_range){start, larger(page_floor(range_end(range)), start) - start};
}

static void forget_touches(uintptr_t start, uintptr_t end) {
    pages_clear(start / os_page_size(), (page_ceiling(end) - start) / os_page_size());
}

/* Pages that are resident already have had their first touch. Returns the whole ones' bytes. */
static uint64_t inherit_pages(struct address_range range) {
    enum { PAGES_AT_ONCE = 64 };
    size_t page_size = os_page_size();
    struct address_range whole = whole_pages(range);
    uint64_t inherited = 0;
    residency_begin(&residency, range_end(range));
    for (uintptr_t at = page_floor(range.start), stop; at < range_end(range); at = stop) {
        stop = smaller(at + PAGES_AT_ONCE * page_size, page_ceiling(range_end(range)));
        if (!resident_bytes(&residency, at, stop) || residency.failed) continue;
        for (uintptr_t page = at; page < stop; page += page_size) {
            if (!resident_bytes(&residency, page, page + 1)) continue;
            pages_mark(page / page_size, 1);
            inherited += range_holds(whole, page) ? page_size : 0;
        }
    }
    return inherited;
}

static void measure_picture(struct touch_picture_record *picture, struct address_range range) {
    for (size_t i = picture_cell_at(picture, range.start); i < PICTURE_CELLS; i++) {
        struct address_range cell = picture_cell_range(picture, i);
        if (cell.start >= range_end(range)) break;
        uint64_t bytes = resident_bytes(&residency, larger(cell.start, page_floor(range.start)),
                                        smaller(range_end(cell), page_ceiling(range_end(range))));
        picture->cells[i].resident = (uint32_t)(bytes / os_page_size());
    }
    picture->settled = true;
}

static void warn_of_mincore(void) {
    if (objects.is_incomplete) return;
    objects.is_incomplete = true;
    storage_note(NOTE_WARNING, "mincore failed, so untouched_bytes misses some blocks; allow it in "
                               "the sandbox's system call filter");
    if (objects.untouched.group) group_mark(objects.untouched.group, METRIC_INCOMPLETE, true);
}

static void update_figures(struct range_entry *entry, uint64_t settled, uint64_t untouched) {
    const struct object *object = &entry->object;
    uint64_t change = untouched - entry->untouched_bytes;
    object->origin->record->settled_bytes += settled - entry->settled_bytes;
    object->origin->record->untouched_bytes += change;
    if (change && is_heap(object))
        *snapshot_metrics_row(&objects.untouched, object->origin->context, object->range.size) +=
            change;
    entry->settled_bytes = settled;
    entry->untouched_bytes = untouched;
}

static void measure(struct range_entry *entry, struct address_range range) {
    const struct object *object = &entry->object;
    if (!object->is_followed || !object->is_anonymous) return;
    struct address_range whole = whole_pages(range);
    residency_begin(&residency, range_end(range));
    if (object->picture) measure_picture(object->picture, range);
    uint64_t resident = resident_bytes(&residency, whole.start, range_end(whole));
    if (residency.failed && is_heap(object)) warn_of_mincore();
    /* A page that was swapped out or given back was touched all the same. */
    uint64_t seen = pages_count_marked(whole.start / os_page_size(), whole.size / os_page_size());
    uint64_t touched = larger(resident, seen * os_page_size());
    if (!residency.failed) update_figures(entry, range.size, whole.size - touched);
}

void objects_measure(bool is_final) {
    for (struct range_entry *entry = range_map_first(); entry; entry = entry->next)
        measure(entry, entry->object.range);
    if (objects.untouched.group && !objects.is_incomplete)
        group_mark(objects.untouched.group, METRIC_INCOMPLETE,
                   !is_final || !heap_sees_every_block());
}

static void keep_part(struct object object, uintptr_t start, uintptr_t end) {
    object.range = (struct address_range){start, end - start};
    if (start < end) range_map_add(&object);
}

/* A mapping can lose a part, and the rest lives on. */
static void end_part(struct range_entry *entry, struct address_range range) {
    struct object object = entry->object;
    uintptr_t start = larger(object.range.start, range.start);
    uintptr_t end = smaller(range_end(object.range), range_end(range));
    if (is_heap(&object)) return;
    update_figures(entry, 0, 0);
    measure(entry, (struct address_range){start, end - start});
    range_map_remove(entry);
    keep_part(object, object.range.start, start);
    keep_part(object, end, range_end(object.range));
}

static void end_mappings(void *argument) {
    struct address_range range = *(const struct address_range *)argument;
    uintptr_t at = range.start;
    for (struct range_entry *entry; at < range_end(range) && (entry = range_map_entry_at(at));) {
        at = range_end(entry->object.range);
        end_part(entry, range);
    }
    for (struct range_entry *entry = at < range_end(range) ? range_map_first() : NULL, *next; entry;
         entry = next) {
        next = entry->next;
        if (entry->object.range.start < range_end(range) && range_end(entry->object.range) > at)
            end_part(entry, range);
    }
    forget_touches(range.start, range_end(range));
}

struct new_object {
    enum object_kind kind;
    cairn_context context;
    struct object object;
};

static void begin(void *argument) {
    struct new_object *new_object = argument;
    struct object *object = &new_object->object;
    struct address_range range = object->range;
    struct range_entry *stale = range_map_entry_at(range.start);
    /* A block's release can go unseen, and an allocator's mapping can look like the program's. */
    if (stale && is_heap(&stale->object))
        range_map_remove(stale);
    else if (stale)
        end_part(stale, range);
    forget_touches(page_floor(range.start), range_end(range));
    object->base = range.start;
    object->origin = origin_for(new_object->kind, new_object->context);
    object->is_followed = range.size >= objects.threshold;
    if (object->origin && object->is_followed) {
        struct touch_origin_record *record = object->origin->record;
        record->count++;
        record->bytes += range.size;
        if (object->is_anonymous) record->inherited_bytes += inherit_pages(range);
        object->picture = origin_add_picture(object->origin, range);
    }
    if (object->origin && range_map_add(object)) return;
    objects.is_incomplete = true;
    if (objects.untouched.group) sample_dropped(objects.untouched.group);
}

static void end_block(void *address) {
    struct range_entry *entry = range_map_entry_at(*(const uintptr_t *)address);
    if (!entry || !is_heap(&entry->object)) return;
    measure(entry, entry->object.range);
    range_map_remove(entry);
}

/* Without page faults to count, these are the only moments at which to poll the resident size. */
static bool is_tick_due(uint64_t size) {
    static __thread uint32_t bytes;
    bytes += (uint32_t)smaller(size, BYTES_BETWEEN_TICKS);
    if (bytes < BYTES_BETWEEN_TICKS) return false;
    bytes = 0;
    return true;
}

static void block_added(uintptr_t address, struct block block) {
    if (is_tick_due(block.size)) resident_tick(block.size);
    if (site_is_inherited(block.site)) return;
    if (block.size >= objects_smallest_indexed_block())
        run_locked(begin,
                   &(struct new_object){OBJECT_HEAP,
                                        site_at(block.site)->node,
                                        {.range = {address, block.size}, .is_anonymous = true}});
    else if (page_ceiling(address) < address + block.size)
        forget_touches(page_ceiling(address), address + block.size);
}

static void block_removed(uintptr_t address, struct block block) {
    if (is_tick_due(block.size)) {
        /* The block has left the side table, where a breakdown looks for it. */
        blocks_add(address, block, NULL);
        resident_before_release();
        blocks_take(address);
    }
    if (block.size >= objects_smallest_indexed_block() && !site_is_inherited(block.site))
        run_locked(end_block, &address);
}

static void mapping_added(const struct program_mapping *mapping) {
    if (mapping->context == CAIRN_NO_CONTEXT) return;
    run_locked(begin,
               &(struct new_object){OBJECT_MAPPING,
                                    mapping->context,
                                    {.range = mapping->range, .is_anonymous = !mapping->is_file}});
    if (is_tick_due(mapping->range.size)) resident_tick(0);
}

static void before_unmap(struct address_range pages) {
    if (pages.start != page_floor(pages.start) || (pages.start | pages.size) >> ARCH_ADDRESS_BITS)
        return; /* the call will fail */
    if (is_tick_due(pages.size)) resident_before_release();
    run_locked(end_mappings, &pages);
}

void objects_start(const char *event, uint64_t threshold) {
    static const struct cairn_metric untouched = {
        "untouched_bytes", "whole pages of large blocks that were never resident",
        .unit = CAIRN_BYTES, .flags = CAIRN_INCOMPLETE};
    static struct heap_observer observer = {.large_added = block_added,
                                            .large_removed = block_removed};
    objects = (__typeof__(objects)){.threshold = threshold};
    range_map_start();
    snapshot_metrics_declare(&objects.untouched, event, &untouched, 1);
    heap_observe(&observer);
    mappings_start();
    mappings_observe(&(struct mappings_observer){mapping_added, before_unmap});
}
