#include "features/check/processes.h"

#include <math.h>

#include "base/bytes.h"
#include "base/text.h"
#include "features/check/pairing.h"
#include "features/check/paths.h"
#include "model/command_line.h"
#include "model/margin.h"
#include "model/peaks.h"

/* The peak of a shell or of make moves by this much with its paths and environment alone. */
enum { NOISE_BYTES = 16 << 10, NOISE_BLOCKS = 64 };

int64_t tolerance_limit(const struct tolerance *tolerance, int64_t baseline) {
    long double limit =
        (long double)baseline + (double)baseline * tolerance->fraction + tolerance->amount;
    return limit < 0x1p63L && limit > -0x1p63L ? (int64_t)(limit + 1e-6L) : INT64_MAX;
}

bool check_needs_scan(const char *name) {
    static const char *const names[] = {"lost_bytes",     "lost_count",      "indirect_bytes",
                                        "indirect_count", "reachable_bytes", "reachable_count"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strcasecmp(name, names[i]) == 0) return true;
    return false;
}

/* Whether some of its own figures, or a whole child, went unrecorded. */
static bool lacks_a_part(const struct process *process) {
    return process->damage || process->stats[COUNTER_CHILDREN_UNRECORDED];
}

bool check_skips(const struct check *check, uint32_t process, const struct metric *metric) {
    const struct process *child = &check->suppressed.selection->profile->processes.items[process];
    return check->endings[process].kind == ENDING_STOPPED && check_needs_scan(metric->name) &&
           process_marks(child, metric) & METRIC_UNKNOWN && !lacks_a_part(child);
}

/* NULL if the process's figure is whole. */
static char *explain_unknown(const struct check *check, size_t index, uint32_t marks) {
    const struct selection *selection = check->suppressed.selection;
    const struct process *process = &selection->profile->processes.items[index];
    struct ending ending = check->endings[index];
    if (marks & METRIC_UNKNOWN && losses_are_unknown(selection, process))
        return losses_why_unknown(selection->profile, process, ending);
    if (ending.kind == ENDING_CUT_SHORT) {
        char *how = ending_text(process, ending);
        return reconcat(how, "it ", how, NULL);
    }
    if (marks & (METRIC_UNKNOWN | METRIC_INCOMPLETE)) {
        char *command = profile_command(selection->profile, "");
        return reconcat(command, "not all of it was measured; ", command, " says why", NULL);
    }
    return NULL;
}

char *check_processes_why_unknown(const struct check *check, const struct selection *selection,
                                  const struct metric *metric) {
    const struct profile *profile = selection->profile;
    size_t first = 0;
    size_t count = 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process *process = &profile->processes.items[i];
        if (!selection->processes[i] || !process_declares(process, metric) ||
            !(process_marks(process, metric) & METRIC_UNKNOWN) ||
            !losses_are_unknown(selection, process))
            continue;
        if (!count++) first = i;
    }
    if (!count) return NULL;
    const struct process *process = &profile->processes.items[first];
    char *text = text_format("in %s (pid %u)", process->program, process->record.pid);
    if (count > 1) text_append(&text, " and %zu more", count - 1);
    char *why = explain_unknown(check, first, METRIC_UNKNOWN);
    text_append(&text, ", %s", why);
    free(why);
    if (!(selection_marks(selection, metric) & METRIC_UNKNOWN))
        text_append(&text, ", or choose a program with --process");
    return text;
}

/* The verdict has its process and its figures. */
static void add_verdict(const struct check *check, struct check_item *item,
                        struct process_verdict verdict) {
    const struct process *process =
        &check->suppressed.selection->profile->processes.items[verdict.process];
    verdict.marks = process_marks(process, item->metric);
    if (lacks_a_part(process)) verdict.marks |= METRIC_INCOMPLETE;
    verdict.is_skipped = check_skips(check, verdict.process, item->metric);
    if (verdict.value > verdict.limit) {
        verdict.outcome = CHECK_FAILED;
        item->failed_processes++;
    } else if (!verdict.is_skipped) {
        verdict.why_unknown = explain_unknown(check, verdict.process, verdict.marks);
        if (verdict.why_unknown) verdict.outcome = CHECK_UNKNOWN;
    }
    VEC_PUSH(item->verdicts, verdict);
}

static int worst_first(const void *left, const void *right) {
    const struct process_verdict *a = left;
    const struct process_verdict *b = right;
    if (a->outcome != b->outcome) return ORDER(b->outcome, a->outcome);
    int order = a->outcome == CHECK_FAILED ? ORDER((double)b->value - (double)b->limit,
                                                   (double)a->value - (double)a->limit)
                                           : ORDER(b->value, a->value);
    return order ? order : ORDER(a->process, b->process);
}

static bool takes_part(const struct selection *selection, size_t process,
                       const struct metric *metric) {
    return selection->processes[process] &&
           process_declares(&selection->profile->processes.items[process], metric);
}

/* The figure of each process, before suppressions. Free it. */
static int64_t *by_process(const struct selection *selection, const struct metric *metric,
                           bool *is_known) {
    int64_t *values = xcalloc(selection->profile->processes.count, sizeof *values);
    struct process_peaks figures = peaks_by_process(selection, metric);
    VEC_EACH(figure, figures.processes) values[figure->row] = figure->value;
    VEC_FREE(figures.processes);
    *is_known &= figures.is_complete;
    return values;
}

/* A process group's losses are on record for its members together, so their own figures stand only
 * if the rules suppress all or none of those. False if they do not. */
static bool take_off_suppressed(const struct check *check, const struct check_item *item,
                                int64_t *values) {
    const struct profile *profile = check->suppressed.selection->profile;
    int64_t *remaining = xcalloc(profile->processes.count, sizeof *remaining);
    VEC_EACH(loss, check->suppressed.remaining)
        remaining[profile->threads.items[loss->thread].process] +=
            item->metric->unit == UNIT_BYTES ? loss->bytes : loss->count;
    int64_t total = 0;
    for (size_t i = 0; i < profile->processes.count; i++) {
        const struct process_group *process_group = check_shared_group(profile, i);
        if (!process_group) values[i] = remaining[i];
        if (process_group && !remaining[process_group->first_member]) values[i] = 0;
        total += values[i];
    }
    free(remaining);
    return total == item->value;
}

void check_processes_total(const struct check *check, struct check_item *item) {
    const struct selection *selection = check->suppressed.selection;
    bool is_per_process =
        !item->limit && item->metric->additive && !(item->doubt && item->doubt->is_of_old_run);
    bool has_parts = item->outcome == CHECK_FAILED && !item->has_baseline && item->metric->additive;
    if (!is_per_process && !has_parts) return;
    bool is_known = true;
    int64_t *values = by_process(selection, item->metric, &is_known);
    if (item->suppressed) is_known &= item->by_leak && take_off_suppressed(check, item, values);
    /* A source may count down as well as up, and then a total of 0 says nothing of its parts. */
    for (size_t i = 0; i < selection->profile->processes.count; i++) is_known &= values[i] >= 0;
    for (uint32_t i = 0; is_known && i < selection->profile->processes.count; i++)
        if (takes_part(selection, i, item->metric) && (is_per_process || values[i] > 0))
            add_verdict(check, item, (struct process_verdict){.process = i, .value = values[i]});
    item->is_per_process = is_known && is_per_process;
    VEC_SORT(item->verdicts, worst_first);
    free(values);
}

/* Unlike peaks_by_process, it has the processes whose figure is 0. */
static struct ranking rank_peaks(const struct selection *selection, const struct metric *metric,
                                 bool *is_known) {
    int64_t *values = by_process(selection, metric, is_known);
    struct ranking peaks = {0};
    for (uint32_t i = 0; i < selection->profile->processes.count; i++)
        if (takes_part(selection, i, metric)) VEC_PUSH(peaks, (struct ranked){i, values[i]});
    ranking_sort(&peaks);
    free(values);
    return peaks;
}

/* How far from the truth one process's figure may be, if it is sampled. */
static double margin_in(const struct selection *selection, const struct metric *metric,
                        struct ranked peak) {
    if (!margin_is_known(metric,
                         process_marks(&selection->profile->processes.items[peak.row], metric)))
        return 0;
    struct selection one = selection_of_process(selection, peak.row);
    struct margin margin = margin_for(&one, metric);
    free(one.processes);
    return (double)margin_of(&margin, peak.value);
}

/* Among many processes some would always exceed a percentage by chance: the small ones by their
 * noise, and sampled ones by their margins. */
static int64_t limit_for(const struct tolerance *tolerance, const struct metric *metric,
                         int64_t baseline, int64_t largest, double margin) {
    double noise = metric->unit == UNIT_BYTES ? NOISE_BYTES : NOISE_BLOCKS;
    double least = fmin(noise, (double)largest * tolerance->fraction);
    struct tolerance wider = *tolerance;
    double more = fmax(0, least - (double)baseline * tolerance->fraction) + margin;
    if (wider.amount < INT64_MAX / 2 && more < 0x1p62) wider.amount += (int64_t)more;
    return tolerance_limit(&wider, baseline);
}

static void compare_peaks(const struct check *check, struct check_item *item,
                          const struct ranking *peaks, const struct tolerance *tolerance,
                          bool *is_known) {
    const struct selection *selection = check->suppressed.selection;
    const struct selection *baseline = check->rules->baseline;
    const struct metric *earlier = selection_metric(baseline, item->name);
    struct ranking older = rank_peaks(baseline, earlier, is_known);
    uint32_t *pairs = pairing_find(baseline->profile, &older, selection->profile, peaks);
    for (size_t i = 0; *is_known && i < peaks->count; i++) {
        struct ranked new = peaks->items[i];
        struct ranked old = older.items[pairs[i]];
        double margin =
            hypot(margin_in(baseline, earlier, old),
                  margin_in(selection, item->metric, (struct ranked){new.row, old.value}));
        add_verdict(check, item,
                    (struct process_verdict){.process = new.row,
                                             .value = new.value,
                                             .limit = limit_for(tolerance, item->metric, old.value,
                                                                older.items[0].value, margin),
                                             .baseline = old.value,
                                             .baseline_process =
                                                 &baseline->profile->processes.items[old.row]});
    }
    free(pairs);
    VEC_FREE(older);
}

bool check_processes_peak(const struct check *check, struct check_item *item,
                          const struct tolerance *tolerance) {
    bool is_known = true;
    struct ranking peaks = rank_peaks(check->suppressed.selection, item->metric, &is_known);
    if (tolerance) compare_peaks(check, item, &peaks, tolerance, &is_known);
    VEC_EACH(peak, peaks)
        if (!tolerance && (is_known || peak->value > item->limit))
            add_verdict(check, item,
                        (struct process_verdict){
                            .process = peak->row, .value = peak->value, .limit = item->limit});
    VEC_FREE(peaks);
    VEC_SORT(item->verdicts, worst_first);
    item->is_per_process = item->verdicts.count > 0;
    if (!item->is_per_process) return is_known;
    item->value = item->verdicts.items[0].value;
    item->limit = item->verdicts.items[0].limit;
    item->baseline = item->verdicts.items[0].baseline;
    return is_known;
}

void check_processes_free(struct check_item *item) {
    VEC_EACH(verdict, item->verdicts) free(verdict->why_unknown);
    VEC_FREE(item->verdicts);
    item->failed_processes = 0;
    item->is_per_process = false;
}
