/* snapshot_metrics.h: metrics that describe a moment, and so can be written again. They belong to
 * no thread. Context: under the lock. */
#pragma once
#include "runtime/profile/sites.h"

struct sheet {
    cairn_group group;
    struct tally **tallies;
    size_t count, capacity;
};

/* Once in each process, before any sheet. */
void sheets_start(void);
/* The metrics are about allocations, so reports fold their paths as they do the heap's. */
void sheet_declare(struct sheet *sheet, const char *event, const struct cairn_metric *metrics,
                   size_t count);
/* The columns for a path and an object of this size. Never NULL: what finds no room is counted. */
uint64_t *sheet_row(struct sheet *sheet, cairn_context context, uint64_t size);
void sheet_clear(const struct sheet *sheet, unsigned column);
