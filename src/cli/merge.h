/* merge.h: the merge command, which cairn-mpi runs with a team. */
#pragma once
#include "cli/command.h"
#include "model/merge/reduce.h"

extern const struct command command_merge;

/* `team` is NULL to work alone. Only its rank 0 prints. Returns the exit status. */
int merge_run(const struct arguments *arguments, const struct team *team, struct error *err);
