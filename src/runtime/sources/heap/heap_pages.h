/* heap_pages.h: which of the heap's pages can be read without giving them memory, or a fault.
 * Context: any, lock-free. */
#pragma once
#include "runtime/os/modules.h"

/* At start-up, if every allocation will ask, and not only the large ones. */
void heap_pages_expect_many(void);
/* `part` lies in one page, and has just been allocated. The pages up to `end` will be asked about
 * next. One that the allocator has given back since it had memory may still be said to have it, so
 * write only where something other than zero was read. */
bool heap_pages_may_read(struct address_range part, uintptr_t end);
/* The program is taking away the right to write to these. */
void heap_pages_notice_protection(struct address_range pages);
