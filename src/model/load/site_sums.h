/* site_sums.h: processes' sites added together, by process group and path or by thread. */
#pragma once
#include "format/merged.h"
#include "model/profile.h"
#include "store/tables.h"

/* All zeros is empty. */
struct group_sites {
    VEC(struct figures_record) list;
    struct idmap metric_groups; /* a number for each group of each process group */
    struct idmap ids;           /* from a metric group, tag and path to the index in `list` */
};

/* Processes share a process group if they are peers (see imbalance.h) and their figures line up,
 * which is when this text is the same. The profile has just that process. The caller frees the
 * result. */
char *process_group_key(const struct profile *profile, const struct process *process);

/* Adds the sites of the profile's only process. Returns its TABLE_TOTALS, whose records the caller
 * frees. */
struct stored_table figures_add_process(struct group_sites *sites, uint32_t process_group,
                                        const struct profile *profile);
void figures_add_record(struct group_sites *sites, const struct figures_record *record);
void figures_free(struct group_sites *sites);
