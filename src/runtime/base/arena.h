/* arena.h: the runtime's own memory, cut from large mappings and never from malloc. It is zeroed
 * and never reused; what grows does so by doubling. NULL means that there was no memory to
 * spare.
 * Context: any, lock-free. A piece is claimed by compare-and-swap; a new chunk is stored with
 * release. */
#pragma once
#include "runtime/os/modules.h"

/* Gone in a forked child. From CACHE_LINE bytes up, it shares no line with another piece. */
void *arena_allocate(size_t size);
/* The same, but a forked child keeps it. */
void *arena_allocate_inherited(size_t size);
/* The same, starting where a huge page would. */
void *arena_allocate_inherited_aligned(size_t size);
/* A larger copy. The old piece's whole pages go back to the system, unless this fails. */
void *arena_grow(void *old, size_t old_size, size_t size);
/* For an array of `count` items: `items`, or a larger copy if it has no room for one more. */
void *arena_make_room(void *items, size_t count, size_t *capacity, size_t item_size);

size_t arena_mapped_bytes(void);
void arena_restart_after_fork(void);
/* Visits all the mappings that the two arenas have made. */
void arena_each_range(void (*visit)(void *context, struct address_range range), void *context);
