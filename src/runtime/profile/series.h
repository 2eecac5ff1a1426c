/* series.h: a quantity's history, in a fixed number of time steps that double in length when
 * they run out. Context: any. Nobody waits: `busy` is taken by compare-and-swap and cleared with
 * release, and a thread that finds it set leaves its value for the writer to add. */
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
