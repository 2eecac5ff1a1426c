/* launch.h: `cairn run`, from finding the program to the closing report.
 *
 * The launcher starts the program as its child, with the runtime preloaded, and stands in for it
 * (child.h). While it runs, the launcher samples it and looks up names (monitor/). When a process
 * ends, its profile is compacted. run/ and attach/ use monitor/ and events/, and all four use the
 * files that lie directly in launch/. */
#pragma once
#include "base/error.h"

struct suppressions;

/* Bits for the entries of launch_check's `files`. */
enum check_file { FILE_JUNIT = 1, FILE_RULES = 2, ALL_CHECK_FILES = 3 };

struct job_progress {
    unsigned files;  /* those that the ranks share */
    bool is_over;    /* no rank is still to end */
    bool all_passed; /* their own checks, of those that have ended */
};

/* The steps of a check after the run. */
struct launch_check {
    const char *files[2];             /* that it writes, or NULL */
    bool has_limits;                  /* which may be on a total of all ranks */
    const struct suppressions *rules; /* the closing report leaves out what they suppress */
    /* Before the program starts, so that no file of an earlier run stands for this one. */
    void (*reset)(void *context, bool of_job);
    /* After the closing report, however the program ended. It writes `files`, and returns whether
     * it passed. */
    bool (*check_own)(void *context, const char *directory, const char *run, unsigned files,
                      struct error *err);
    /* In a job, after that: checks all ranks and writes the files. One rank at a time calls it. */
    void (*check_job)(void *context, const char *directory, const struct job_progress *job,
                      struct error *err);
    void *context;
};

struct launch_options {
    char *const *command; /* ends with NULL */
    const char *events;   /* as events_add spells them */
    const char *output;   /* NULL for the default */
    bool quiet;
    const struct launch_check *check; /* or NULL */
    const struct fold_options *fold;  /* for the closing report */
};

/* Returns the program's exit status, or dies by its signal. If the program cannot be started, it
 * returns a LAUNCH_ status and sets `err`. Once in a process: it takes over signals and streams. */
int launch(const struct launch_options *options, struct error *err);
