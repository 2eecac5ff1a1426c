/* figures.h: processes' sites added together, by pool and path or by thread. */
#pragma once
#include "format/merged.h"
#include "model/profile.h"
#include "store/tables.h"

/* All zeros is empty. */
struct pooled_sites {
    VEC(struct figures_record) list;
    struct idmap lanes; /* a number for each group of each pool */
    struct idmap ids;   /* from a lane, tag and path to the index in `list` */
};

/* Processes share a pool if they are peers (see imbalance.h) and their figures line up, which is
 * when this text is the same. The profile has just that process. The caller frees the result. */
char *figures_pool_key(const struct profile *profile, const struct process *process);

/* Adds the sites of the profile's only process. Returns its TABLE_TOTALS, whose records the caller
 * frees. */
struct stored_table figures_add_process(struct pooled_sites *sites, uint32_t pool,
                                        const struct profile *profile);
void figures_add_record(struct pooled_sites *sites, const struct figures_record *record);
void figures_free(struct pooled_sites *sites);
