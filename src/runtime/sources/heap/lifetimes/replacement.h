/* replacement.h: finding the block that a freed one was probably copied to.
 *
 * A container that grows allocates a larger block, moves its elements, which may allocate too, and
 * frees the old block, all within one call. So of the blocks that the thread has lately allocated,
 * the replacement is the one whose call path has most in common with that of the free. One free
 * cannot tell growth from chance; readers judge by all the frees of a call path.
 *
 * Context: inside cairn, on the given thread context. */
#pragma once
#include "format/records/lifetimes.h"
#include "runtime/sources/heap/heap.h"

struct successor {
    enum replacement kind;
    cairn_context path;
    uint64_t size;
};

/* What a thread context remembers between searches. All zeros is nothing. */
struct replacement_memory {
    uint64_t taken[RECENT_SITES]; /* the birth of each recent block that has replaced one */
    struct {
        cairn_context freed_at;
        uint32_t count;
    } failures[256];
};

/* Only blocks born after `birth`, by this context's clock, are considered. */
struct successor replacement_find(struct thread_context *tc, struct replacement_memory *memory,
                                  struct block old, uint64_t birth, cairn_context freed_at);
