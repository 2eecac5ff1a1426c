/* time_range.h: --from and --to, which narrow what is shown over time to a part of the run. */
#pragma once
#include "cli/command.h"
#include "model/selection.h"

extern const struct option_spec time_range_options[];

/* Leaves `range` as it is if neither option was given. */
bool time_range_read(const struct arguments *arguments, const struct selection *selection,
                     struct time_range *range, struct error *err);
