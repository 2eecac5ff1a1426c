/* breakdown.h: one look at where the resident memory is. Context: under the lock. */
#pragma once
#include "runtime/sources/resident/sweep.h"

struct breakdown {
    struct sweep sweep; /* the caller sets its first two members */
    uint64_t uncounted; /* bytes of live blocks that the heap's level lacks */
    struct snapshot_metrics
        *mappings; /* where to charge the program's own; NULL if they are not traced */
    unsigned mappings_column;
};

/* Once in each process. */
void breakdown_start(void);
/* Fills in the total, parts, free memory and flags. False if the system does not tell. */
bool breakdown_take(struct breakdown *breakdown, struct breakdown_record *out);
