/* pairing.h: which process of a baseline each process of a run is compared with.
 * A process is matched by its program, rank and arguments, or else by as many of those as match.
 * Equally many matches on both sides are paired in order of size. In any other case, and for forked
 * copies, which often share out their work by chance, the largest stands for all. */
#pragma once
#include "model/sums.h"

/* Each side's rows are processes, largest first; `older` has at least one. Gives for each of
 * `newer` an index in `older`. Free the result. */
uint32_t *pairing_find(const struct profile *old_profile, const struct ranking *older,
                       const struct profile *new_profile, const struct ranking *newer);
