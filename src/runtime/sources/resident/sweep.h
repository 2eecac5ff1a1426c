/* sweep.h: splits the allocator's resident memory into live blocks and free memory, by visiting the
 * blocks in order of address. Free memory is pinned if a live block keeps the allocator from giving
 * it back, and is then charged to that block. Context: under the runtime's lock. */
#pragma once
#include "format/records/resident.h"
#include "runtime/os/footprint.h"
#include "runtime/os/space.h"
#include "runtime/sources/resident/snapshot_metrics.h"

enum pinned_column { PINNED_BYTES, PINNED_COUNT, PINNING_BYTES, TRIMMABLE_BYTES, PINNED_COLUMNS };

struct sweep {
    bool every_block; /* otherwise only the long ones are looked at, which is far quicker */
    /* With `every_block`, where to charge pinned memory; may be NULL. */
    struct snapshot_metrics *metrics;

    uint64_t live;   /* resident bytes of the blocks that were looked at */
    uint64_t absent; /* and their other bytes */
    uint64_t lone;   /* as a breakdown's `lone_blocks` */
    struct free_memory free;
    bool has_unknown_heap; /* the allocator's records were not as expected */

    struct os_pages *table;
    size_t heap_count; /* of threads' arenas, so far */
    /* madvise, mbind and mprotect cut areas anywhere, so these carry over between stretches. */
    uintptr_t block_end, footprint_end; /* of the last block */
    uintptr_t heap_end;                 /* of the last stretch of a heap */
    struct free_memory top;             /* what that stretch's free end added to `free` */
};

/* Once in each process. */
void sweep_start(void);
/* Takes in anonymous pages that have no other known owner, of which `resident` bytes are. They lie
 * wholly in `arena_heap`, or if that is NULL, in no such heap. Returns how many of the resident
 * bytes are the allocator's. */
uint64_t sweep_pages(struct sweep *sweep, struct address_range pages, enum area_kind kind,
                     const struct os_arena_heap *arena_heap, uint64_t resident);
/* After the last pages. */
void sweep_finish(struct sweep *sweep);
