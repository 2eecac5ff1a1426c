/* snapshot_metrics.h: metrics that describe a moment, and so can be written again. They belong to
 * no thread. Context: under the lock. */
#pragma once
#include "runtime/profile/sites.h"

struct snapshot_metrics {
    cairn_group group;
    struct site_counters **rows;
    size_t count, capacity;
};

/* Once in each process, before any is declared. */
void snapshot_metrics_start(void);
/* The metrics are about allocations, so reports fold their paths as they do the heap's. */
void snapshot_metrics_declare(struct snapshot_metrics *table, const char *event,
                              const struct cairn_metric *metrics, size_t count);
/* The columns for a path and an object of this size. Never NULL: what finds no room is counted. */
uint64_t *snapshot_metrics_row(struct snapshot_metrics *table, cairn_context context,
                               uint64_t size);
void snapshot_metrics_clear(const struct snapshot_metrics *table, unsigned column);
