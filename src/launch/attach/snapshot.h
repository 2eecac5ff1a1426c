/* snapshot.h: copies of a running profile, each a finished profile with its own names. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct snapshot_options {
    const char *run;      /* its directory */
    const char *output;   /* NULL for RUN-snapshot-N here; a series goes in OUTPUT/N */
    uint64_t interval_ns; /* 0 for a single one */
    size_t count;         /* of a series; 0: until the run ends or we are interrupted */
    bool scan;
};

/* Prints each snapshot's name on standard output. */
bool snapshot_take(const struct snapshot_options *options, struct error *err);
