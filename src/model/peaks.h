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
