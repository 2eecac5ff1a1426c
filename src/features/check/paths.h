/* paths.h: the call paths that answer for a failed check, in all or in one process. */
#pragma once
#include "features/check/check.h"

/* For lost_bytes and lost_count, moves each path's figure to the owner of its leak. False for any
 * other metric, and where the profile has no owners, as for a part of a merged program. */
bool check_paths_by_owner(const struct suppressed *suppressed, const struct metric *metric,
                          struct net_figures figures);
/* Turns figures into growth, which each group of like paths leaves with the largest of them. */
void check_paths_subtract(const struct diff *diff, int64_t *by_path, const int64_t *earlier);
/* The paths whose figure is above 0, largest first. Free it with VEC_FREE. */
struct ranking check_paths_rank(const struct profile *profile, const int64_t *by_path);

/* The process group in which the process's paths were added to others', or NULL. */
const struct process_group *check_shared_group(const struct profile *profile, size_t process);

/* For a process of a shared process group, these are the process group's leaks, or else the most
 * that any member has on each path. */
struct process_paths {
    struct ranking failing_paths; /* as an item's */
    struct leaks leaks;
};

struct process_paths check_paths_of(const struct check *check, const struct check_item *item,
                                    const struct process_verdict *verdict);
void process_paths_free(struct process_paths *paths);

/* The processes that have a part in the leaks of this owner, or of one with the same entry in
 * `ids`, largest first; for a shared process group, its first member. Free it with VEC_FREE. */
struct ranking check_leak_processes(const struct check *check, const uint32_t *ids, uint32_t owner);
