/* losses.h: what the leak scans of a profile found, beyond their metrics. */
#pragma once
#include "model/endings.h"

/* Lost blocks of one call path, which hang from those that `owner` lost directly. */
struct loss {
    uint32_t path, owner;
    bool is_indirect;
    int64_t bytes, count;
    uint32_t thread; /* it tells the process too; in a merged file, only the process group */
};

struct losses {
    struct loss *items;
    size_t count, capacity;
};

/* False if the record is empty or damaged. */
bool loss_read(const struct process *process, const struct loss_record *record, struct loss *loss);
/* Those of the selection, in no order. Free them with VEC_FREE. */
struct losses losses_read(const struct selection *selection);
/* Whether a process lacks the verdict that it should have. */
bool losses_are_unknown(const struct selection *selection, const struct process *process);
/* For such a process: the cause, and the remedy. Free it. */
char *losses_why_unknown(const struct profile *profile, const struct process *process,
                         struct ending ending);
