/* series.h: writing a quantity's history into a series_record.
 * Context: any. Nobody waits: what comes during another's write is left for that one to add. */
#pragma once
#include "format/profile.h"
#include "runtime/util/compiler.h"

struct series {
    struct series_record *record; /* NULL if there was no room */
    uint64_t latest_ns;
    uint64_t left_highest, left_ns; /* the value is stored plus one */
    uint32_t busy;
};

/* `record` is zeroed, or NULL. */
void series_start(struct series *series, struct series_record *record, uint32_t group);
/* The quantity was `value` at that time, and other threads may have changed `*current` since. */
void series_add(struct series *series, uint64_t time_ns, int64_t value, const int64_t *current);
