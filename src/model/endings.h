/* endings.h: whether a run's figures are those of a whole run, and whether two runs ended alike.
 * A run that stops early allocates less, which must not read as an improvement. */
#pragma once
#include "model/selection.h"

/* A reason to doubt the figures of one run. */
struct ending_doubt {
    bool is_of_old_run;
    char *cause; /* names the process, and in a comparison the run */
    char *consequence;
};

struct ending_doubts {
    struct ending_doubt *items;
    size_t count, capacity;
};

/* The selected processes that crashed, were killed or still run, and a killed main process whatever
 * the filters. A snapshot or a detach stops a profile on purpose, and raises no doubt. Nor does a
 * child that the run itself stopped. */
struct ending_doubts endings_of_run(const struct selection *selection);
/* The children that never reached their exit, and yet raise no doubt. */
struct ending_doubts endings_stopped(const struct selection *selection, const char *consequence);

enum ending_kind {
    ENDING_USUAL,
    ENDING_STOPPED,   /* a child that the run itself stopped before its exit */
    ENDING_CUT_SHORT, /* it raises a doubt */
};

struct ending {
    enum ending_kind kind;
    uint32_t signal;       /* that ended it; 0 if none is known to have */
    bool was_seen_to_exit; /* by its parent or the launcher, whatever its own record says */
    uint32_t status;       /* of that exit */
};

/* One for each process of the profile. Free the result. */
struct ending *endings_by_process(const struct selection *selection);
/* "was killed by SIGSEGV" or the like, for an ending that is not the usual one. Free it. */
char *ending_text(const struct process *process, struct ending ending);

/* A process that was killed or crashed. */
struct killed {
    uint32_t process;
    char *how; /* "was killed by SIGSEGV" or the like */
};

struct kills {
    struct killed *items;
    size_t count, capacity;
};

/* Those of the selection, whether or not they raise a doubt. */
struct kills endings_killed(const struct selection *selection);
void kills_free(struct kills *kills);

/* As endings_of_run for two runs, and where they differ: in an exit status, or as only one is a
 * snapshot. Two snapshots raise no doubt over a process that had ended before both. */
struct ending_doubts endings_compare(const struct selection *older, const struct selection *newer);
/* The cause with its consequence. Free it. */
char *ending_doubt_text(const struct ending_doubt *doubt);
void endings_free(struct ending_doubts *doubts);

/* "was killed by SIGSEGV" or the like; NULL if it exited, called exec or still runs. Free it. */
char *ending_by_force(const struct process *process);
char *ending_by_signal(uint32_t number);
/* Without "SIG"; NULL if it has none. By Linux's numbers: only profiles from there hold signals. */
const char *signal_name(int number);
