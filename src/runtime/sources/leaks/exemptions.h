/* exemptions.h: the blocks and the memory that the program has asked the scan to take as roots.
 * A forked child keeps them. Context: any, in a process that records every block. */
#pragma once
#include "runtime/os/modules.h"

/* The block that the pointer is in, until it is freed or resized. Other pointers do nothing. */
void exempt_block(uintptr_t pointer);
/* What the calling thread allocates between these two. They nest; a stray end does nothing. */
void exempt_allocations_begin(void);
void exempt_allocations_end(void);
/* A region counts until it has been removed as often as it was added, with the same bounds. */
void exempt_region_add(struct address_range region);
void exempt_region_remove(struct address_range region);

/* A step of the scan, after scan_roots. */
struct scan;
void follow_exemptions(struct scan *scan);
