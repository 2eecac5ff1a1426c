/* hpcrun.h: the flags, variables and event names of HPCToolkit's hpcrun that cairn run does not
 * have under the same name. docs/jobs.md lists them all. */
#pragma once
#include "cli/command.h"

extern const struct option_spec hpcrun_options[];
extern const struct option_alias hpcrun_aliases[];

/* Adds the options that HPCRUN_ variables stand for, where the command line has not given them,
 * and then acts on those of hpcrun_options, or refuses them. */
bool hpcrun_adapt(struct arguments *arguments, const struct command *command, struct error *err);
