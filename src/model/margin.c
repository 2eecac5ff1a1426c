#include "model/margin.h"

#include <math.h>

/* A heap of `peak` bytes that is allocated n times over gives about n independent readings, whose
 * highest is sqrt(2 ln n) standard deviations above their mean; a quarter more allows for the
 * readings in between. Besides, a single sample that is freed may be all there ever was. The bound
 * is concave, so given the totals of several processes, it holds however they are divided. */
static double bias_of(const struct margin *margin, double peak) {
    if (peak <= 0) return 0;
    double single = margin->processes * margin->period;
    return fmin(peak, single + 1.25 * sqrt(2 * single * peak * log1p(margin->turnover / peak)));
}

static double group_total(const struct group *group, const struct metric *metric) {
    uint64_t total = 0;
    for (size_t c = 0; metric && c < group->column_count; c++)
        for (size_t i = 0; group->columns[c].metric == metric->id && i < group->sites.count; i++)
            total += group->columns[c].words[i];
    return fmax(0, (double)(int64_t)total);
}

static bool can_be_biased(const struct metric *metric) {
    return metric->kind == METRIC_AT_PEAK && metric->period;
}

struct margin margin_for_group(const struct selection *selection, const struct metric *metric,
                               const struct group *group) {
    struct margin margin = {.period = (double)metric->period};
    if (!can_be_biased(metric) || group->is_shared || !selection->processes[group->process])
        return margin;
    double peak = group_total(group, metric);
    if (!peak || !group_total(group, selection_metric(selection, "freed_bytes"))) return margin;
    margin.processes = 1;
    margin.turnover =
        fmax(0, group_total(group, selection_metric(selection, "alloc_bytes")) - peak);
    margin.bias = bias_of(&margin, peak);
    return margin;
}

struct margin margin_for(const struct selection *selection, const struct metric *metric) {
    struct margin margin = {.period = (double)metric->period};
    if (!can_be_biased(metric)) return margin;
    VEC_EACH(group, selection->profile->groups) {
        if (!selection->processes[group->process]) continue;
        struct margin own = margin_for_group(selection, metric, group);
        margin.processes += own.processes;
        margin.turnover += own.turnover;
        margin.bias += own.bias;
    }
    return margin;
}

/* Whatever the blocks' sizes, an estimate of T bytes has a variance of at most T * period. Solving
 * |estimate - T| = 3 sqrt(T * period) for the larger T keeps the margin honest with few samples.
 * The chance that any of n readings is z deviations high is about n exp(-z^2 / 2), so the bias adds
 * in squares. It is only ever upwards, where the error cannot exceed the estimate. */
int64_t margin_of(const struct margin *margin, int64_t estimate) {
    double size = fabs((double)estimate);
    double half = 4.5 * margin->period;
    double noise = half + sqrt(half * (half + 2 * size));
    double bytes = fmax(noise, fmin(size, hypot(noise, fmin(margin->bias, bias_of(margin, size)))));
    return bytes < 0x1p62 ? (int64_t)bytes : (int64_t)1 << 62;
}
