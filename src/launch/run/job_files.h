/* job_files.h: which of a check's files the ranks of a job share, however each spells them. */
#pragma once
#include "launch/run/launch.h"
#include "launch/run/ranks.h"

/* Sets of check_file bits. A file that is in neither is shared by some ranks, but not by all. */
struct job_files {
    unsigned own;    /* no other rank has it, and some rank has another */
    unsigned shared; /* every rank so far has it */
};

/* Tells the other ranks of our files. Call it once. */
void job_files_announce(const struct launch_check *check, const struct rank *rank);
/* By what the ranks have announced until now. */
struct job_files job_files_find(const struct launch_check *check, const struct rank *rank);
