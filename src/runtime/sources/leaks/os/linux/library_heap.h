/* library_heap.h: the memory of an allocator library, which keeps free blocks and its records of
 * every block in plain mappings. */
#pragma once

/* Starts watching who maps what, if there is such a library. In a forked child too. */
void library_heap_start(void);
