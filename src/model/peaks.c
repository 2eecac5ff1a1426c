#include "model/peaks.h"

#include "base/text.h"

/* Some sources store what they saw at a peak as a plain metric, which only its name tells. */
bool metric_is_peak(const struct metric *metric) {
    return metric->kind == METRIC_AT_PEAK || text_starts(metric->name, "peak_") ||
           strstr(metric->name, "_peak_") || text_ends(metric->name, "_peak");
}

/* A member's own totals have no call paths, so its process group's stand in if it is the only
 * member. */
static void add_process_groups(struct process_peaks *peaks, const struct selection *selection,
                               const struct metric *metric) {
    const struct profile *profile = selection->profile;
    struct selection part = *selection;
    part.processes = xcalloc(profile->processes.count, sizeof *part.processes);
    VEC_EACH(process_group, profile->process_groups) {
        if (!process_group->members || !selection->processes[process_group->first_member]) continue;
        for (size_t i = 0; i < profile->processes.count; i++)
            part.processes[i] = profile->processes.items[i].process_group ==
                                process_group - profile->process_groups.items;
        int64_t total = sums_total(&part, metric);
        if (total && process_group->members > 1) peaks->is_complete = false;
        if (total && process_group->members == 1)
            VEC_PUSH(peaks->processes, (struct ranked){process_group->first_member, total});
    }
    ranking_sort(&peaks->processes);
    free(part.processes);
}

struct process_peaks peaks_by_process(const struct selection *selection,
                                      const struct metric *metric) {
    struct sums *sums = sums_gather(selection, &metric, 1, BY_PROCESS);
    struct process_peaks peaks = {sums_rank(sums), true};
    sums_free(sums);
    if (selection->paths && selection->profile->process_groups.count)
        add_process_groups(&peaks, selection, metric);
    return peaks;
}
