/* input.h: what every command that reads a profile shares: PROFILE, the filters and --heap. */
#pragma once
#include "cli/command.h"
#include "model/attribution/folding.h"

#define PROFILE_HELP                                                                            \
    "PROFILE is a run's directory, a snapshot or a merged file; left out, it is the newest in " \
    "the "                                                                                      \
    "current directory."

#define SUPPRESSIONS_OPTION \
    { "suppressions", 0, "FILE", "leave out known leaks, as cairn check does", true, NULL }

extern const struct option_spec filter_options[], fold_options[];

struct input {
    struct profile *profile;
    struct selection selection;
};

/* `location` is NULL for the newest profile. After a failure there is nothing to close. */
bool input_open(struct input *input, const char *location, const struct arguments *arguments,
                struct error *err);
/* The same for the files RUN.* alone; NULL means all. */
bool input_open_run(struct input *input, const char *location, const char *run,
                    const struct arguments *arguments, struct error *err);
/* As input_open, less the leaks that --suppressions and the profile's own rules cover. `cairn
 * check` applies its rules itself. */
bool input_open_suppressed(struct input *input, const char *location,
                           const struct arguments *arguments, struct error *err);
void input_close(struct input *input);

/* Reads --own, --fold and --no-fold. The result points into `arguments`; see fold_options_free. */
struct fold_options input_fold_options(const struct arguments *arguments);
