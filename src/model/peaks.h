/* peaks.h: peaks, which belong to one process each. Processes that ran one after another never held
 * the sum of theirs. */
#pragma once
#include "model/sums.h"

/* Whether the metric is read at a peak of its process, as peak_bytes is. */
bool metric_is_peak(const struct metric *metric);

struct process_peaks {
    struct ranking processes; /* the selected ones whose figure is not 0, largest first */
    /* False if a filter on call paths meets several processes of one process group, whose paths
     * were added together. Those are left out. */
    bool is_complete;
};

/* Free `processes` with VEC_FREE. */
struct process_peaks peaks_by_process(const struct selection *selection,
                                      const struct metric *metric);

/* The selected heap's peak as a report gives it: that of the largest process. */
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

struct heap_peak peaks_of_heap(const struct selection *selection);
