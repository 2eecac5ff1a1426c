#include "features/heap/peak.h"

#include "features/timeline/history.h"
#include "model/margin.h"
#include "model/peaks.h"

/* What the selected processes recorded of their heaps' peaks. */
struct recorded {
    size_t count;
    uint64_t error;
    uint64_t time_ns; /* of the last, by its process's own clock */
};

static struct recorded recorded_in(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    struct recorded recorded = {0};
    VEC_EACH(group, profile->groups) {
        if (!selection->processes[group->process] || !group->column_count || !group->record.peak ||
            profile->metrics.items[group->columns[0].metric].heap != selection->heap)
            continue;
        recorded.count++;
        recorded.time_ns = group->record.peak_ns;
        recorded.error += group->record.peak_error;
    }
    return recorded;
}

static void describe(struct heap_peak *peak, const struct selection *part, int64_t bytes) {
    peak->bytes = bytes;
    peak->marks |= selection_marks(part, peak->metric);
    peak->error = (int64_t)recorded_in(part).error;
    struct margin margin = margin_for(part, peak->metric);
    if (margin_is_known(peak->metric, peak->marks)) peak->margin = margin_of(&margin, bytes);
}

static void describe_largest(struct heap_peak *peak, const struct selection *selection,
                             struct ranked largest) {
    struct selection one = selection_of_process(selection, largest.row);
    peak->process = &selection->profile->processes.items[largest.row];
    /* A process whose figures are incomplete may have been larger. */
    peak->marks = selection_marks(selection, peak->metric) & METRIC_INCOMPLETE;
    describe(peak, &one, largest.value);
    peak->time_ns =
        history_offset(selection, peak->process) + history_time(recorded_in(&one).time_ns);
    free(one.processes);
}

struct heap_peak heap_peak_of(const struct selection *selection) {
    const struct metric *metric = selection_measured(selection, "peak_bytes");
    if (!metric) return (struct heap_peak){0};
    struct process_peaks peaks = peaks_by_process(selection, metric);
    struct recorded all = recorded_in(selection);
    struct heap_peak peak = {.metric = metric,
                             .is_sum = !peaks.is_complete,
                             .processes = all.count > peaks.processes.count ? all.count
                                                                            : peaks.processes.count,
                             .total_error = (int64_t)all.error};
    peak.totals_are_sums = peak.is_sum || peak.processes > 1;
    if (peak.is_sum || !peaks.processes.count)
        describe(&peak, selection, sums_total(selection, metric));
    else
        describe_largest(&peak, selection, peaks.processes.items[0]);
    VEC_FREE(peaks.processes);
    return peak;
}
