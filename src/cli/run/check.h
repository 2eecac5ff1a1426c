/* check.h: the options of `cairn run` that concern the leak scan and the check after it. */
#pragma once
#include "cli/command.h"
#include "launch/run/launch.h"

extern const struct option_spec run_check_options[];

/* As launch, followed by the check if one was asked for. */
int launch_and_check(struct launch_options options, const struct arguments *arguments,
                     struct error *err);
