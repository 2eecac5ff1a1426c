/* library_blocks.h: what a scan must know of an allocator library's blocks. It is learnt as they
 * are allocated, since a scan may not call the library. Context: any, lock-free. */
#pragma once
#include "runtime/util/compiler.h"

/* Until then, or if there is no memory, nothing is learnt. A forked child keeps it all. */
void library_blocks_start(void);
/* `is_plain`: it was allocated as malloc would, so its size implies its usable size. */
void library_blocks_learn(uintptr_t block, size_t size, size_t usable, bool is_plain);
/* Never more than the block's true usable size, and rarely less. */
size_t library_blocks_usable_size(uintptr_t block, size_t size);
/* False if surely no block has ever started there. */
bool library_blocks_may_have_started_at(uintptr_t address);
