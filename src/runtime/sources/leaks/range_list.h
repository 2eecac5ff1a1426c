/* range_list.h: a list of address ranges, in a scan's scratch. All zeros is empty. */
#pragma once
#include "runtime/os/modules.h"

struct range_list {
    struct address_range *items;
    size_t count;
};

/* Adds nothing if the range is empty. */
void range_list_add(struct range_list *list, uintptr_t start, uintptr_t end);
/* Sorts the ranges, and joins those that meet. */
void range_list_join(struct range_list *list);
/* After that: the first stretch of [start, end) that is in none of them, or an empty one. */
struct address_range range_list_next_gap(const struct range_list *list, uintptr_t start,
                                         uintptr_t end);
/* After that too: whether any of them has an address of this range. */
bool range_list_meets(const struct range_list *list, struct address_range range);
