/* terminations.h: what became of the processes that did not plainly exit with 0, by their own
 * records and by those of the processes that signalled or reaped them. */
#pragma once
#include "model/profile.h"

/* A shell's status for a command that a signal ended is this plus the signal. */
enum { BY_SIGNAL = 128 };

struct termination {
    const struct process *process; /* NULL if the program that ended left no profile */
    const struct process *parent;  /* NULL if no process of the run reaped it, or found it dead */
    uint32_t pid;                  /* 0 if unknown */
    enum process_end end;          /* END_UNKNOWN also while it runs */
    uint32_t code;
    bool was_stopped;  /* by the run: another of its processes signalled it, or closed its pipe */
    uint64_t identity; /* the same in every copy of the profile */
};

struct terminations {
    struct termination *items;
    size_t count, capacity;
};

/* Free the result with VEC_FREE. */
struct terminations terminations_of(const struct profile *profile);
