/* outcome.h: how each process ended, and the run as a whole, in the words of every report. */
#pragma once
#include "model/endings.h"

/* "exit 0" or "killed by SIGKILL". `ending` adds what others saw of an end that the process could
 * not record, and may be all zeros. The caller frees it. */
char *process_ending(const struct process *process, struct ending ending);
/* Whether its figures stop before the end of its work: it was killed, crashed or still runs. */
bool process_is_cut_short(const struct process *process, struct ending ending);

struct outcome {
    /* The first process's, through all its execs. In a job, those of the ranks that did not exit
     * with 0: "killed by SIGKILL on rank 2". */
    char *ending;
    uint64_t duration_ns; /* of the first process; 0 if unknown */
    char *counts;         /* "5 processes (1 killed by SIGSEGV), 9 threads" */
};

struct outcome outcome_of(const struct selection *selection);
/* "exit 0 | 1.2 s". The caller frees it. */
char *outcome_text(const struct outcome *outcome);
void outcome_free(struct outcome *outcome);
