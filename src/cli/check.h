/* check.h: what `cairn check` shares with `cairn run --check`. */
#pragma once
#include "cli/input.h"
#include "features/check/check.h"

extern const struct option_spec check_options[];

struct check_request {
    const struct arguments *arguments;
    struct check_rules rules;
    struct input baseline;
    struct fold_options fold;
    size_t limit;
};

/* Whether any of check_options was given. */
bool check_is_asked_for(const struct arguments *arguments);
/* Reads all that can be refused before there is a profile. Close the request either way. */
bool check_request_open(struct check_request *request, const struct arguments *arguments,
                        struct error *err);
void check_request_close(struct check_request *request);
/* The files that were asked for, or NULL. */
const char *check_junit_file(const struct check_request *request);
const char *check_rules_file(const struct check_request *request);
/* Replaces an earlier run's JUnit file with one that fails. For a job it makes that file in any
 * case, and empties the generated rules. */
void check_request_reset(const struct check_request *request, bool of_job);

struct check_task {
    const char *location;
    const char *run; /* only this launcher's files; NULL for all */
    enum check_printing {
        PRINT_NOTHING,
        PRINT_FAILURE,
        PRINT_AFTER_RUN,
        PRINT_AS_COMMAND
    } printing;
    /* Interim files are of a job that has ranks still to end, and say so. */
    enum check_writing { WRITE_INTERIM, WRITE_FINAL } writing;
    bool skips_junit, skips_rules;
};

/* Returns the status of `cairn check`; `err` is set only if the check could not be made. */
int check_request_perform(const struct check_request *request, const struct check_task *task,
                          struct error *err);
