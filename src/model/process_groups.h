/* process_groups.h: reading a profile in which the call paths of several processes were added up.
 *
 * In a merged file, and in the closing report of a large run, the processes of one program form a
 * process group. Each member has metric groups of its own, which hold each thread's totals on one
 * stand-in path. The figures by call path are in metric groups that the members share. Both hold
 * the same events, so a reader takes either the shared ones or the members' own, never both. */
#pragma once
#include "model/selection.h"

#define FRAME_NAME_MERGED "<paths merged>"

/* For each process group: whether all its threads are selected, so that its call paths apply. The
 * caller frees the result. */
bool *process_groups_whole(const struct selection *selection);
/* True if the selection takes only a part of some process group. */
bool process_groups_are_split(const struct selection *selection);
