/* places.h: the call paths that one change to the program would affect. */
#pragma once
#include "features/lifetimes/lifetimes.h"
#include "model/attribution/operation.h"
#include "report/general/sites.h"

/* What both findings read. */
struct allocations {
    struct report *report;
    const struct profile *profile;
    struct sites *all; /* of alloc_count */
    struct lifetimes lifetimes;
    struct operations *operations;
};
/* The heap must have been measured. */
struct allocations allocations_read(struct report *report);
void allocations_free(struct allocations *allocations);

/* The place of a path's site. */
uint32_t allocations_place(const struct allocations *allocations, uint32_t path);
/* Whether a larger block took their place, even if it came from another call path. */
bool allocations_were_outgrown(const struct allocations *allocations, const struct lifetime *row);
/* The paths that allocate at a place, with their counts, and those at the places that take turns
 * with it in growing one buffer, as several lines that append to a string do. The caller frees
 * them with VEC_FREE. */
struct ranking allocations_around(const struct allocations *allocations, uint32_t place);
/* Code without line numbers in a binary that has them is folded as a static library, yet may be the
 * user's own. The advice if the path's operation is such code, or NULL. The caller frees it. */
char *allocations_advise_lines(const struct allocations *allocations, uint32_t path);
