/* owners.h: the object that a sampled data address belongs to.
 * Context: a perf handler, while other threads allocate and free. */
#pragma once
#include "runtime/sources/touch/range_map.h"

void owners_start(bool forked);
/* There is always an answer, but its origin is NULL if there was no room to store that. */
struct object owner_of(uintptr_t address, uintptr_t instruction);
