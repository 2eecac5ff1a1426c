#include "model/peaks.h"

#include "base/text.h"

/* Some sources store what they saw at a peak as a plain metric, which only its name tells. */
bool metric_is_peak(const struct metric *metric) {
    return metric->kind == METRIC_AT_PEAK || text_starts(metric->name, "peak_") ||
           strstr(metric->name, "_peak_") || text_ends(metric->name, "_peak");
}

/* A member's own totals have no call paths, so its pool's stand in if it is the only member. */
static void add_pools(struct process_peaks *peaks, const struct selection *selection,
                      const struct metric *metric) {
    const struct profile *profile = selection->profile;
    struct selection part = *selection;
    part.processes = xcalloc(profile->processes.count, sizeof *part.processes);
    VEC_EACH(pool, profile->pools) {
        if (!pool->members || !selection->processes[pool->first_member]) continue;
        for (size_t i = 0; i < profile->processes.count; i++)
            part.processes[i] = profile->processes.items[i].pool == pool - profile->pools.items;
        int64_t total = sums_total(&part, metric);
        if (total && pool->members > 1) peaks->is_complete = false;
        if (total && pool->members == 1)
            VEC_PUSH(peaks->processes, (struct ranked){pool->first_member, total});
    }
    ranking_sort(&peaks->processes);
    free(part.processes);
}

struct process_peaks peaks_by_process(const struct selection *selection,
                                      const struct metric *metric) {
    struct sums *sums = sums_gather(selection, &metric, 1, BY_PROCESS);
    struct process_peaks peaks = {sums_rank(sums), true};
    sums_free(sums);
    if (selection->paths && selection->profile->pools.count) add_pools(&peaks, selection, metric);
    return peaks;
}

struct largest_peak peaks_largest(const struct selection *selection, const struct metric *metric) {
    struct process_peaks peaks = peaks_by_process(selection, metric);
    struct largest_peak largest = {.processes = peaks.processes.count,
                                   .is_complete = peaks.is_complete};
    if (largest.processes) {
        largest.process = &selection->profile->processes.items[peaks.processes.items[0].row];
        largest.value = peaks.processes.items[0].value;
    }
    VEC_FREE(peaks.processes);
    return largest;
}
