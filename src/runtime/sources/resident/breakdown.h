/* breakdown.h: one look at where the resident memory is. Context: under the lock. */
#pragma once
#include "runtime/sources/resident/sweep.h"

struct census {
    struct sweep sweep;     /* the caller sets its first two members */
    uint64_t uncounted;     /* bytes of live blocks that the heap's level lacks */
    struct sheet *mappings; /* where to charge the program's own; NULL if they are not traced */
    unsigned mappings_column;
};

/* Once in each process. */
void census_start(void);
/* Fills in the total, parts, free memory and flags. False if the system does not tell. */
bool census_take(struct census *census, struct census_record *out);
