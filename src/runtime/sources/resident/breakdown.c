/* The kernel gives the resident size of each area, but joins neighbours that look alike. So the
 * ranges whose owners are known are cut out of each area first, and the heap sought in the rest. */
#include "runtime/sources/resident/breakdown.h"

#include "runtime/base/arena.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/leaks/leaks.h"
#include "runtime/sources/mmap/mappings.h"
#include "runtime/sources/resident/residency.h"
#include "runtime/util/sort.h"

struct known_range {
    struct address_range pages;
    enum resident_part part;
    cairn_context context;
    uintptr_t given_start; /* of a stack that the program gave, which may be a heap block */
};

static struct known_ranges {
    struct known_range *items;
    size_t count, capacity;
    size_t next;  /* the first that does not end below the cursor */
} ranges, stacks; /* a stack outranks a mapping that it lies in */

struct count {
    struct breakdown *breakdown;
    struct breakdown_record *record;
    struct address_range runtime;
    uint64_t heap;
    struct os_arena_heap arena_heap; /* the latest; it may span several areas */
    /* Of the area at hand. */
    const struct area *area;
    uintptr_t cursor;
    uint64_t left;
};

static struct residency residency SPARSE;

void breakdown_start(void) {
    ranges = stacks = (struct known_ranges){0};
    sweep_start();
}

static void add_known(struct known_ranges *list, struct known_range known) {
    struct known_range *items =
        arena_make_room(list->items, list->count, &list->capacity, sizeof known);
    if (!items) return;
    list->items = items;
    list->items[list->count++] = known;
}

static void add_mapping(const struct program_mapping *mapping) {
    add_known(&ranges, (struct known_range){.pages = mapping->range,
                                            .part = RESIDENT_MAPPINGS,
                                            .context = mapping->context});
}

/* A page that it shares with malloc's heap is left to that. */
static void add_break(uintptr_t start, uintptr_t end) {
    start = page_ceiling(start);
    if (start < page_floor(end))
        add_known(&ranges, (struct known_range){.pages = {start, page_floor(end) - start},
                                                .part = RESIDENT_MAPPINGS,
                                                .context = CAIRN_NO_CONTEXT});
}

static void add_own(void *unused, struct address_range pages) {
    (void)unused;
    add_known(&ranges, (struct known_range){.pages = pages, .part = RESIDENT_CAIRN});
}

static void add_stack(void *unused, const struct os_thread_memory *thread) {
    (void)unused;
    uintptr_t start = page_ceiling(thread->stack.start);
    uintptr_t end = range_end(thread->stack);
    end = thread->is_programs ? page_floor(end) : page_ceiling(end);
    if (start < end)
        add_known(&stacks, (struct known_range){.pages = {start, end - start},
                                                .part = RESIDENT_STACKS,
                                                .given_start =
                                                    thread->is_programs ? thread->stack.start : 0});
}

static void sort_known(struct known_ranges *list) { SORT_BY(list->items, list->count, pages.start) }

/* Moves the cursor on to `end`, and returns the resident bytes that it passed. */
static uint64_t advance(struct count *count, uintptr_t end) {
    uintptr_t area_end = count->area->end;
    uint64_t bytes = count->left;
    if (end <= count->cursor) return 0;
    if (end < area_end && bytes) {
        bool is_full = count->left == area_end - count->cursor;
        residency_begin(&residency, end);
        bytes = is_full ? end - count->cursor
                        : smaller(resident_bytes(&residency, count->cursor, end), bytes);
    }
    count->cursor = smaller(end, area_end);
    count->left -= bytes;
    return bytes;
}

static void sweep_until(struct count *count, uintptr_t end,
                        const struct os_arena_heap *arena_heap) {
    if (end <= count->cursor) return;
    struct address_range pages = {count->cursor, end - count->cursor};
    enum area_kind kind = count->area->kind;
    uint64_t resident = advance(count, end);
    struct sweep *sweep = &count->breakdown->sweep;
    bool is_shared = kind == AREA_SHARED || kind == AREA_SEGMENT;
    uint64_t of_heap = is_shared ? 0 : sweep_pages(sweep, pages, kind, arena_heap, resident);
    count->heap += of_heap;
    /* Where mappings are traced, the program's are known ranges, except for those of shmat. */
    if (!count->breakdown->mappings || kind == AREA_SEGMENT)
        count->record->parts[RESIDENT_MAPPINGS] += resident - of_heap;
}

/* Another allocator's regions are known by their live blocks, so what the program mapped next to
 * one is swept apart from it. */
static void sweep_around_mappings(struct count *count, uintptr_t end) {
    for (uintptr_t at = count->cursor, stop; at < end; at = stop) {
        stop = end;
        if (mappings_maker(at, &stop) != MAKER_PROGRAM) continue;
        sweep_until(count, at, NULL);
        sweep_until(count, stop, NULL);
    }
}

static void count_unknown(struct count *count, uintptr_t end) {
    struct os_arena_heap *found = &count->arena_heap;
    while (count->cursor < end && count->left && count->area->kind == AREA_ANONYMOUS &&
           heap.has_chunks) {
        if (!range_holds(found->range, count->cursor))
            *found = os_next_arena_heap(count->breakdown->sweep.table, count->cursor, end);
        sweep_until(count, found->range.start, NULL);
        sweep_until(count, smaller(range_end(found->range), end), found);
    }
    if (!heap.allocator_is_system && count->left) sweep_around_mappings(count, end);
    sweep_until(count, end, NULL);
}

static void count_known(struct count *count, const struct known_range *known, uintptr_t end) {
    uint64_t resident = advance(count, smaller(range_end(known->pages), end));
    count->record->parts[known->part] += resident;
    const struct breakdown *breakdown = count->breakdown;
    if (resident && known->part == RESIDENT_MAPPINGS && known->context != CAIRN_NO_CONTEXT)
        snapshot_metrics_row(breakdown->mappings, known->context,
                             known->pages.size)[breakdown->mappings_column] += resident;
}

/* The next known range that overlaps what lies between the cursor and `end`, or NULL. */
static const struct known_range *next_known(const struct count *count, struct known_ranges *list,
                                            uintptr_t end) {
    for (; count->cursor < end && list->next < list->count; list->next++) {
        const struct known_range *known = &list->items[list->next];
        if (range_end(known->pages) > count->cursor) return known->pages.start < end ? known : NULL;
    }
    return NULL;
}

static void count_between_stacks(struct count *count, uintptr_t end) {
    for (const struct known_range *known; (known = next_known(count, &ranges, end));) {
        count_unknown(count, known->pages.start);
        count_known(count, known, end);
    }
    count_unknown(count, end);
}

/* Once all below it has been counted. */
static bool is_in_heap_block(const struct count *count, const struct known_range *stack) {
    return stack->given_start && (count->area->kind == AREA_BREAK ||
                                  range_holds(count->arena_heap.range, stack->given_start) ||
                                  count->breakdown->sweep.block_end > stack->pages.start ||
                                  blocks_find(stack->given_start).site);
}

static void count_anonymous(struct count *count) {
    const struct area *area = count->area;
    uintptr_t end = area->end;
    struct address_range module = os_module_extent(area->start);
    if (module.size && area->kind != AREA_SEGMENT)
        count->record
            ->parts[module.start == count->runtime.start ? RESIDENT_CAIRN : RESIDENT_STATIC] +=
            advance(count, page_ceiling(range_end(module)));
    for (const struct known_range *stack; (stack = next_known(count, &stacks, end));) {
        count_between_stacks(count, stack->pages.start);
        if (is_in_heap_block(count, stack))
            stacks.next++;
        else
            count_known(count, stack, end);
    }
    count_between_stacks(count, end);
}

static void count_file(struct count *count) {
    const struct area *area = count->area;
    uint64_t *parts = count->record->parts;
    const struct known_range *known = next_known(count, &ranges, area->end);
    if (known) {
        struct known_range whole = *known;
        whole.pages = (struct address_range){area->start, area->end - area->start};
        count_known(count, &whole, area->end);
        if (known->part == RESIDENT_MAPPINGS) count->record->mapped_files += area->resident;
    } else if (range_holds(count->runtime, area->start)) {
        parts[RESIDENT_CAIRN] += area->resident;
    } else {
        uint64_t written = os_module_at(area->start) ? area->written : 0;
        parts[RESIDENT_STATIC] += smaller(written, area->resident);
        parts[RESIDENT_FILES] += area->resident - smaller(written, area->resident);
    }
}

static void count_area(void *argument, const struct area *area) {
    struct count *count = argument;
    /* An area that grows while the list is read is given twice. */
    if (area->start < count->cursor) return;
    count->area = area;
    count->cursor = area->start;
    count->left = area->resident;
    count->record->total += area->resident;
    switch (area->kind) {
    case AREA_MAIN_STACK: count->record->parts[RESIDENT_STACKS] += area->resident; break;
    case AREA_CAIRN: count->record->parts[RESIDENT_CAIRN] += area->resident; break;
    case AREA_FILE: count_file(count); break;
    default: count_anonymous(count);
    }
    count->cursor = area->end;
}

static void split_heap(const struct count *count) {
    const struct sweep *sweep = &count->breakdown->sweep;
    struct breakdown_record *record = count->record;
    int64_t gauge =
        LOAD_RELAXED(heap.gauge.published) + (int64_t)(count->breakdown->uncounted - sweep->absent);
    uint64_t live = sweep->every_block ? sweep->live : larger(sweep->live, gauge > 0 ? gauge : 0);
    record->parts[RESIDENT_LIVE_HEAP] = smaller(live, count->heap);
    record->parts[RESIDENT_ALLOCATOR] = count->heap - record->parts[RESIDENT_LIVE_HEAP];
    record->free = sweep->free;
    record->lone_blocks = sweep->lone;
    record->flags |= (sweep->every_block ? RESIDENT_SWEPT : 0) |
                     (count->breakdown->mappings ? RESIDENT_TRACED : 0) |
                     (heap_sees_every_block() ? 0 : RESIDENT_HEAP_GUESS) |
                     (heap.has_chunks ? RESIDENT_CAN_TRIM : 0);
}

/* False if the stacks are not known. */
static bool gather_known(const struct breakdown *breakdown) {
    ranges.count = ranges.next = stacks.count = stacks.next = 0;
    bool knows_stacks = os_each_thread_stack(breakdown->sweep.table, add_stack, NULL);
    if (breakdown->mappings) mappings_each(add_mapping);
    leaks_each_own_break(add_break);
    arena_each_range(add_own, NULL);
    sort_known(&ranges);
    sort_known(&stacks);
    return knows_stacks;
}

bool breakdown_take(struct breakdown *breakdown, struct breakdown_record *out) {
    struct count count = {
        .breakdown = breakdown, .record = out, .runtime = os_module_extent((uintptr_t)&ranges)};
    out->time_ns = storage_time_ns();
    struct os_pages table = {0};
    os_pages_open(breakdown->sweep.table = &table);
    bool knows_stacks = gather_known(breakdown);
    bool is_listed = os_each_area(count_area, &count);
    sweep_finish(&breakdown->sweep);
    os_pages_close(&table);
    breakdown->sweep.table = NULL;
    if (!is_listed || !out->total) return false;
    split_heap(&count);
    if (!knows_stacks || breakdown->sweep.has_unknown_heap) out->flags |= RESIDENT_UNKNOWN_LIBC;
    if (breakdown->sweep.has_unknown_heap) out->flags &= ~RESIDENT_SWEPT;
    return true;
}
