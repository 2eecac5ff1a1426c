/* usable_sizes.h: how much an allocator library grants for each size, learnt as it allocates, since
 * a scan may not call it. Context: any, lock-free. */
#pragma once
#include "runtime/compiler.h"

void usable_sizes_learn(size_t size, size_t usable);
/* The least that a block of about this size was granted; never below `size`. */
size_t usable_sizes_least(size_t size);
