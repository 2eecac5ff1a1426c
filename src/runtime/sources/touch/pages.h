/* pages.h: the pages that have had their first touch, so that a later fault on one counts nothing:
 * a write after a read, a copy after a fork, a NUMA hint. Pages are numbers here, not addresses.
 * Context: any, lock-free. */
#pragma once
#include "runtime/util/compiler.h"

void pages_start(void);
/* Marks `count` pages, and returns how many of them were not marked yet. */
uint64_t pages_mark(uint64_t first, uint64_t count);
void pages_clear(uint64_t first, uint64_t count);
bool pages_any_marked(uint64_t first, uint64_t count);
uint64_t pages_count_marked(uint64_t first, uint64_t count);
