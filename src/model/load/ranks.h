/* ranks.h: what is amiss among a job's ranks: missing, killed, or unlike the others.
 * It keeps a few words for each rank, so processes may be shown to it one at a time. */
#pragma once
#include "model/profile.h"

/* All zeros is empty. */
struct job {
    VEC(struct job_rank) ranks;
    struct idmap by_rank;
    struct interned texts;
    uint32_t size; /* the most ranks that any process was told of */
};

void job_add(struct job *job, const struct process *process);
/* Adds to the profile's warnings, counts missing ranks as lost images, and empties the job. */
void job_conclude(struct job *job, struct profile *profile);

/* How many ranks the process was told that its job has, or 0. */
uint32_t job_size(struct image *image);
