/* library_heap.h: the memory of an allocator library, which keeps free blocks and its records of
 * every block in plain mappings. */
#pragma once
#include "runtime/os/modules.h"

/* Starts watching who maps what, if there is such a library. In a forked child too. */
void library_heap_start(void);

/* Memory that the program has handed to its allocator for good. Context: any. */
void library_heap_add_arena(struct address_range memory);
