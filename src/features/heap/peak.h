/* peak.h: the selected heap's peak as a report gives it, which is that of the largest process. */
#pragma once
#include "model/selection.h"

struct heap_peak {
    const struct metric *metric;   /* peak_bytes; without it the rest is zeros */
    const struct process *process; /* NULL if no process has a peak, or with `is_sum` */
    int64_t bytes;
    uint32_t marks;
    int64_t margin;  /* of a sampled figure; otherwise 0 */
    int64_t error;   /* the true peak is at most this much higher */
    int64_t time_ns; /* on the timeline's clock, if there is a `process` */
    /* A filter on paths cannot tell the processes of a merged file apart, so the figures above are
     * of them all. */
    bool is_sum;

    /* Of the metric's total, and of any table of it. */
    size_t processes; /* that have a peak */
    bool totals_are_sums;
    int64_t total_error;
};

struct heap_peak heap_peak_of(const struct selection *selection);
