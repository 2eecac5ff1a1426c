/* ranks.h: warnings about a job's ranks: those that are missing, were killed, or differ.
 * It keeps a few words for each rank, so processes may be shown to it one at a time. */
#pragma once
#include "model/profile.h"

/* All zeros is empty. */
struct job {
    VEC(struct job_rank) ranks;
    struct idmap by_rank;
    VEC(struct job_end) unseen;   /* of the ranks' processes that recorded no end */
    VEC(struct job_end) reported; /* by parents, which may come before or after their children */
    struct interned texts;
    uint32_t size; /* the most ranks that any process was told of */
};

void job_add(struct job *job, const struct process *process);
/* Adds to the profile's warnings, counts missing ranks as lost images, and empties the job. */
void job_conclude(struct job *job, struct profile *profile);
