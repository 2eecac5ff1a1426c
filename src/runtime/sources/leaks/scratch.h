/* scratch.h: a bump allocator for the memory of one scan, all given back at its end.
 * Context: the scanning thread, or its helper while it waits. */
#pragma once
#include "runtime/os/modules.h"

/* Zeroed; NULL if there is none. */
void *scratch_allocate(size_t size);
/* For an array whose room doubles: `items`, or a copy with room for one more than `count`. */
void *scratch_make_room(void *items, size_t count, size_t item_size);
/* Whether any allocation has failed since the last release. */
bool scratch_ran_out(void);
void scratch_each_range(void (*visit)(void *context, struct address_range range), void *context);
void scratch_release(void);
/* In a forked child, which may have been made in the middle of a scan. */
void scratch_forget(void);
