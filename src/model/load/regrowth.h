/* regrowth.h: which of an image's timed blocks were outgrown.
 *
 * The runtime notes the block that seemed to take each freed one's place. Where a container grows,
 * every free of one call path has a larger successor. Where a variable is only given new values,
 * the successors are smaller by as much as they are larger. */
#pragma once
#include "format/records/lifetimes.h"
#include "model/profile.h"

struct timed_blocks {
    const struct timed_blocks_record *record; /* its nodes are sound, and its count is not 0 */
    uint32_t node;                            /* where they were allocated */
    bool is_regrown;
};

/* Sets `is_regrown`. */
void regrowth_judge(struct timed_blocks *all, size_t count, size_t node_count);
