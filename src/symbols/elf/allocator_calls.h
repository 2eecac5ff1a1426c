/* allocator_calls.h: which allocation function the instruction at an address calls. */
#pragma once
#include "symbols/elf/elf_file.h"
#include "symbols/query.h"

/* Sets `allocator` in the queries that call one by its name. `file` may be NULL. */
void allocator_calls_find(const struct elf_file *file, struct query *queries, size_t count);
