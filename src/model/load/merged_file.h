/* merged_file.h: a merged file, loaded as a profile.
 * Each of its processes has its own groups, which hold each thread's totals on one stand-in path.
 * The call paths are in pooled groups, shared by the processes of one program. Both hold the same
 * events, so whoever reads groups takes a pool's or its members', never both. */
#pragma once
#include "model/selection.h"

#define FRAME_NAME_MERGED "<paths merged>"

/* Adds the file's processes to an empty profile, which takes the image. Call profile_merge next. */
bool pools_open(struct profile *profile, struct image *image, struct error *err);
/* For profile_merge, once the processes are in. */
struct merger;
void pools_restore(struct merger *merger);
/* The same from tables that are no file's, whose path i is the profile's `paths[i]`. */
void pools_fill(struct merger *merger, const struct merged *merged, const uint32_t *paths);

/* For each pool: whether all its threads are selected, so that its paths apply. Free it. */
bool *pools_whole(const struct selection *selection);
/* True if the selection takes some pool in part. */
bool pools_are_split(const struct selection *selection);
