/* objects.h: the lives of heap blocks and mappings, and which of their pages were ever resident.
 * Context: inside cairn. */
#pragma once
#include "runtime/util/compiler.h"

/* From process_start. Objects of `threshold` bytes and up are followed page by page. */
void objects_start(const char *event, uint64_t threshold);
/* Heap blocks of this size and up are in the range map. */
uint64_t objects_smallest_indexed_block(void);
/* Under the lock: measures the live objects as if they ended now, replacing earlier figures. */
void objects_measure(bool is_final);
