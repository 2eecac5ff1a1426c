/* control.h: the options of cairn run that steer the runtime through its variables. */
#pragma once
#include "cli/command.h"

extern const struct option_spec run_control_options[];

/* Validates them and puts them in our environment, for the program to inherit. It comes before the
 * events are read, as plugins bring their own. */
bool run_control_apply(const struct arguments *arguments, struct error *err);
/* Refuses options that do not suit the list of events. */
bool run_control_validate_events(const struct arguments *arguments, const char *events,
                                 struct error *err);
