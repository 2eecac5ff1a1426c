#include "runtime/sources/leaks/range_list.h"

#include "runtime/sources/leaks/scratch.h"
#include "runtime/util/sort.h"

void range_list_add(struct range_list *list, uintptr_t start, uintptr_t end) {
    if (start >= end) return;
    struct address_range *items = scratch_make_room(list->items, list->count, sizeof *items);
    if (!items) return;
    items[list->count++] = (struct address_range){start, end - start};
    list->items = items;
}

void range_list_join(struct range_list *list) {
    SORT_BY(list->items, list->count, start)
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        struct address_range *last = kept ? &list->items[kept - 1] : NULL;
        if (last && list->items[i].start <= range_end(*last))
            last->size = larger(last->size, range_end(list->items[i]) - last->start);
        else
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

/* The first that ends above the address; `count` if there is none. */
static size_t first_from(const struct range_list *list, uintptr_t address) {
    size_t low = 0;
    for (size_t high = list->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (range_end(list->items[middle]) > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

struct address_range range_list_next_gap(const struct range_list *list, uintptr_t start,
                                         uintptr_t end) {
    size_t next = first_from(list, start);
    if (next < list->count && list->items[next].start <= start)
        start = range_end(list->items[next++]);
    if (next < list->count) end = smaller(end, list->items[next].start);
    return (struct address_range){start, start < end ? end - start : 0};
}

bool range_list_meets(const struct range_list *list, struct address_range range) {
    size_t next = first_from(list, range.start);
    return range.size && next < list->count && list->items[next].start < range_end(range);
}
