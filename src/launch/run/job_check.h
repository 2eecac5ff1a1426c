/* job_check.h: the check after a run, whose files the ranks of a job share.
 * Each rank checks itself, and leaves a mark in the .job folder. The last one checks the whole job
 * and writes the files. A job launcher may kill the ranks before that, so the files fail from the
 * start, and a rank that does not pass writes what is known by then. */
#pragma once
#include "launch/run/launch.h"
#include "launch/run/ranks.h"

/* Call once the rank is claimed, before its program starts. */
void job_check_begin(const struct launch_check *check, const struct rank *rank);
/* Call once our files are in place. `succeeded` tells that the program exited with 0. */
void job_check_end(const struct launch_check *check, const struct rank *rank,
                   const struct run_directory *output, bool succeeded, struct error *err);
