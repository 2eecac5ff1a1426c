/* breakdown.h: takes one resident breakdown, from smaps. Context: under the runtime's lock. */
#pragma once
#include "runtime/sources/resident/sweep.h"

struct breakdown {
    struct sweep sweep; /* the caller sets its first two members */
    uint64_t uncounted; /* bytes of live blocks that the heap's gauge lacks */
    /* Where to charge the program's own mappings; NULL if they are not traced. */
    struct snapshot_metrics *mappings;
    unsigned mappings_column;
};

/* Once in each process. */
void breakdown_start(void);
/* Fills in the total, parts, free memory and flags. False if the system does not tell. */
bool breakdown_take(struct breakdown *breakdown, struct breakdown_record *out);
