/* sweep.h: what the resident memory of the allocator's regions consists of, and which live blocks
 * keep the free part there. docs/memory.md gives the rule. Context: under the lock. */
#pragma once
#include "format/resident.h"
#include "runtime/os/footprint.h"
#include "runtime/os/space.h"
#include "runtime/sources/resident/snapshot_metrics.h"

enum pinned_column { PINNED_BYTES, PINNED_COUNT, PINNING_BYTES, TRIMMABLE_BYTES, PINNED_COLUMNS };

struct sweep {
    bool every_block; /* otherwise only the long ones are looked at, which is far quicker */
    struct snapshot_metrics
        *metrics; /* with `every_block`, where to charge pinned memory; may be NULL */

    uint64_t live;   /* resident bytes of the blocks that were looked at */
    uint64_t absent; /* and their other bytes */
    uint64_t lone;   /* as a breakdown's `lone_blocks` */
    struct free_memory free;
    bool has_unknown_heap; /* the allocator's records were not as expected */

    struct os_pages *table;
    size_t heap_count; /* of threads' arenas, so far */
    /* madvise, mbind and mprotect cut areas anywhere, so these pass from one stretch to the next.
     */
    uintptr_t block_end, footprint_end; /* of the last block */
    uintptr_t heap_end;                 /* of the last stretch of a heap */
    struct free_memory top;             /* what that stretch's free end added to `free` */
};

/* Once in each process. */
void sweep_start(void);
/* Takes in anonymous pages that nothing else has claimed, of which `resident` bytes are. They lie
 * wholly in `arena_heap`, or if that is NULL, in no such heap. Returns how many of the resident
 * bytes are the allocator's. */
uint64_t sweep_pages(struct sweep *sweep, struct address_range pages, enum area_kind kind,
                     const struct os_arena_heap *arena_heap, uint64_t resident);
/* After the last pages. */
void sweep_finish(struct sweep *sweep);
