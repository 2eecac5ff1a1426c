/* ranks.h: a launcher as one rank of a job. The ranks share a directory and never talk: all that
 * they agree on follows from exclusive creation, and locks, in its .job folder. */
#pragma once
#include "format/records/job.h"
#include "launch/monitor/resolver.h"
#include "launch/run_directory.h"

/* In the .job folder, each rank that has started has a file of this name and its number. */
#define RANK_CLAIM_PREFIX "rank-"

struct rank {
    struct job_place place;
    char *folder; /* .job; NULL if this launcher has a directory to itself */
    char *claim;  /* the file that says that this rank has run */
    int presence; /* locked, and shared, by each of this host's launchers while it has files open */
    uint64_t start_ns; /* by clock_now */
    bool ends_job;     /* the last one out, of a small job that is all on this host */
};

struct job_place job_place_here(void);

/* As run_directory_prepare, but the ranks of one job get the same directory, and another job is
 * refused. Free both results even after a failure. */
bool rank_prepare(struct rank *rank, struct run_directory *output, const char *given,
                  const char *command, struct error *err);
/* Opens a file in the .job folder, for reading and writing. */
int rank_open(const struct rank *rank, const char *name, int flags);
/* Leaves `text` under that name in the .job folder. False if another text is there already. */
bool rank_agree(const struct rank *rank, const char *name, const char *text);
/* Lets the rank run again, as its program could not be started. */
void rank_withdraw(const struct rank *rank);
/* Call once our files are finished and in place. The last launcher on each host looks up the
 * addresses of all its ranks that no other host has, and stores the names. */
void rank_save_names(struct rank *rank, const struct run_directory *output,
                     struct resolver *resolver, struct error *err);
void rank_free(struct rank *rank);
