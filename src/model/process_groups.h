/* process_groups.h: a merged file, loaded as a profile.
 * Each of its processes has its own groups, which hold each thread's totals on one stand-in path.
 * The call paths are in shared metric groups, shared by the processes of one program. Both hold the
 * same events, so whoever reads groups takes a process group's or its members', never both. */
#pragma once
#include "model/selection.h"

#define FRAME_NAME_MERGED "<paths merged>"

/* Adds the file's processes to an empty profile, which takes the image. Call profile_finish next.
 */
bool merged_file_open(struct profile *profile, struct image *image, struct error *err);
/* For profile_finish, once the processes are in. */
struct loader;
void merged_file_restore(struct loader *loader);
/* The same from tables that are no file's, whose path i is the profile's `paths[i]`. */
void process_groups_fill(struct loader *loader, const struct merged *merged, const uint32_t *paths);

/* For each process group: whether all its threads are selected, so that its paths apply. Free it.
 */
bool *process_groups_whole(const struct selection *selection);
/* True if the selection takes some process group in part. */
bool process_groups_are_split(const struct selection *selection);
