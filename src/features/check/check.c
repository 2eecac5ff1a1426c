#include "features/check/check.h"

#include "base/text.h"
#include "base/units.h"
#include "features/check/paths.h"
#include "features/check/processes.h"
#include "features/diff/diff.h"
#include "format/records/leaks.h"
#include "model/command_line.h"
#include "model/peaks.h"

#define DEFAULT_TOLERANCE "5%"

static char *why_unmeasured(const struct selection *selection, const struct metric *metric) {
    if (metric && !(selection_marks(selection, metric) & METRIC_UNKNOWN)) {
        char *command = profile_command(selection->profile, "");
        return reconcat(command, "a part of the run was not measured; ", command, " says why",
                        NULL);
    }
    if (*selection->heap)
        return xstrdup("a named heap is not scanned for leaks; use --max leaked_bytes=0");
    return xstrdup("it was not measured; record with its event, which for the heap is MEMLEAK");
}

static void give_up(struct check_item *item, char *why) {
    item->outcome = CHECK_UNKNOWN;
    item->why_unknown = why;
}

/* The selection without the children that the run stopped before they had the figure, unless that
 * leaves nothing to check. Free its `processes`. */
static struct selection without_skipped(const struct check *check, const struct metric *metric) {
    struct selection rest = *check->suppressed.selection;
    size_t count = rest.profile->processes.count;
    rest.processes = xmemdup(rest.processes, count, count);
    for (uint32_t i = 0; metric && i < count; i++)
        rest.processes[i] &= !check_skips(check, i, metric);
    if (!memchr(rest.processes, true, count))
        memcpy(rest.processes, check->suppressed.selection->processes, count);
    return rest;
}

static void give_up_for_marks(const struct check *check, struct check_item *item) {
    struct selection rest = without_skipped(check, item->metric);
    char *why = item->metric ? check_processes_why_unknown(check, &rest, item->metric) : NULL;
    give_up(item, why ? why : why_unmeasured(&rest, item->metric));
    free(rest.processes);
}

/* Returns the figure by path, or NULL if it is unknown. */
static int64_t *measure(struct check *check, struct check_item *item) {
    struct selection rest = without_skipped(check, item->metric);
    item->marks = item->metric ? selection_marks(&rest, item->metric) : METRIC_UNKNOWN;
    free(rest.processes);
    if (item->marks & METRIC_UNKNOWN) {
        give_up_for_marks(check, item);
        return NULL;
    }
    struct net_figures figures = suppressed_figures(&check->suppressed, item->metric);
    item->value = figures.total;
    item->suppressed = figures.suppressed;
    item->by_leak = check_paths_by_owner(&check->suppressed, item->metric, figures);
    return figures.by_path;
}

static const struct ending_doubt *find_doubt(const struct check *check, bool of_baseline) {
    VEC_EACH(doubt, check->doubts)
        if (doubt->is_of_old_run == of_baseline) return doubt;
    return NULL;
}

/* A figure that lacks a part can fail, but cannot pass. A baseline that lacks one sets no limit. */
static void judge(struct check *check, struct check_item *item, bool is_exceeded) {
    const struct ending_doubt *of_baseline = item->has_baseline ? find_doubt(check, true) : NULL;
    if (!of_baseline && is_exceeded) {
        item->outcome = CHECK_FAILED;
    } else if (item->marks & METRIC_INCOMPLETE) {
        give_up_for_marks(check, item);
    } else if (of_baseline || find_doubt(check, false)) {
        item->outcome = CHECK_UNKNOWN;
        item->doubt = of_baseline ? of_baseline : find_doubt(check, false);
    }
}

static void judge_total(struct check *check, struct check_item *item, const int64_t *by_path) {
    judge(check, item, item->value > item->limit);
    if (item->outcome == CHECK_FAILED)
        item->failing_paths = check_paths_rank(check->suppressed.selection->profile, by_path);
    check_processes_total(check, item);
}

static void judge_peak(struct check *check, struct check_item *item,
                       const struct tolerance *tolerance) {
    bool is_known = check_processes_peak(check, item, tolerance);
    if (item->has_baseline && find_doubt(check, true)) check_processes_free(item);
    judge(check, item, item->failed_processes > 0);
    if (is_known || item->outcome != CHECK_PASSED) return;
    give_up(item, xstrdup("a merged file has call paths for whole programs only, so it cannot "
                          "filter one process's peak by them; check the run's directory"));
}

static void add_item(struct check *check, struct check_item item) {
    if (item.outcome > check->outcome) check->outcome = item.outcome;
    VEC_PUSH(check->items, item);
}

static void check_limit(struct check *check, const char *name, int64_t limit) {
    struct check_item item = {.name = name,
                              .metric = selection_metric(check->suppressed.selection, name),
                              .limit = limit};
    int64_t *by_path = measure(check, &item);
    if (by_path && metric_is_peak(item.metric))
        judge_peak(check, &item, NULL);
    else if (by_path)
        judge_total(check, &item, by_path);
    free(by_path);
    add_item(check, item);
}

static void check_nothing_lost(struct check *check) {
    check_limit(check, "lost_bytes", 0);
    if (check->outcome != CHECK_FAILED && check->suppressed.remaining.count)
        check_limit(check, "lost_count", 0); /* blocks of no size */
}

static const struct metric *find_metric(const struct check *check, const char *name,
                                        struct error *err) {
    const struct metric *metric = selection_metric(check->suppressed.selection, name);
    return metric ? metric : selection_choose_metric(check->suppressed.selection, name, err);
}

static bool check_budget(struct check *check, const struct limit *budget, struct error *err) {
    const struct metric *metric = find_metric(check, budget->metric, err);
    int64_t limit = 0;
    if (!metric) return false;
    if (!units_parse(budget->amount, metric->unit, &limit))
        return error_set(err, "'%.100s' is no limit for %s; write %s", budget->amount, metric->name,
                         units_example(metric->unit));
    check_limit(check, metric->name, limit);
    return true;
}

static bool find_tolerance(const struct check *check, const struct check_item *item,
                           struct tolerance *found, struct error *err) {
    const char *general = DEFAULT_TOLERANCE;
    const char *own = NULL;
    VEC_EACH(tolerance, check->rules->tolerances) {
        double fraction;
        int64_t amount;
        if (tolerance->metric && strcasecmp(tolerance->metric, item->name) == 0)
            own = tolerance->amount;
        if (!tolerance->metric && (units_parse_percentage(tolerance->amount, &fraction) ||
                                   units_parse(tolerance->amount, item->metric->unit, &amount)))
            general = tolerance->amount;
    }
    const char *text = own ? own : general;
    if (!units_parse_percentage(text, &found->fraction) &&
        !units_parse(text, item->metric->unit, &found->amount))
        return error_set(err,
                         "'%.100s' is no tolerance for %s; write a percentage such as 10%%, or %s",
                         text, item->name, units_example(item->metric->unit));
    return true;
}

static void compare_totals(struct check *check, struct check_item *item, int64_t *by_path,
                           struct suppressed *baseline, const struct tolerance *tolerance) {
    const struct metric *earlier = selection_metric(baseline->selection, item->name);
    struct net_figures figures = suppressed_figures(baseline, earlier);
    if (item->by_leak) check_paths_by_owner(baseline, earlier, figures);
    check_paths_subtract(check->diff, by_path, figures.by_path);
    free(figures.by_path);
    item->baseline = figures.total;
    item->limit = tolerance_limit(tolerance, item->baseline);
    judge_total(check, item, by_path);
}

static bool compare(struct check *check, struct suppressed *baseline, const char *name,
                    struct error *err) {
    struct check_item item = {.name = name,
                              .metric = selection_metric(check->suppressed.selection, name)};
    int64_t *by_path = measure(check, &item);
    bool ok = true;
    if (by_path && !selection_measured(baseline->selection, name)) {
        give_up(&item, xstrdup("the baseline lacks it; record the baseline again"));
    } else if (by_path) {
        struct tolerance tolerance = {0};
        ok = find_tolerance(check, &item, &tolerance, err);
        item.has_baseline = true;
        if (metric_is_peak(item.metric))
            judge_peak(check, &item, &tolerance);
        else
            compare_totals(check, &item, by_path, baseline, &tolerance);
    }
    free(by_path);
    add_item(check, item);
    return ok;
}

static bool compare_all(struct check *check, struct suppressed *baseline, struct error *err) {
    static const char *const usual[] = {"lost_bytes", "leaked_bytes", "peak_bytes", "alloc_bytes",
                                        "alloc_count"};
    const struct check_rules *rules = check->rules;
    VEC_EACH(tolerance, rules->tolerances)
        if (tolerance->metric && !find_metric(check, tolerance->metric, err)) return false;
    VEC_EACH(name, rules->compared)
        if (!find_metric(check, *name, err) || !compare(check, baseline, *name, err)) return false;
    if (rules->compared.count) return true;
    size_t before = check->items.count;
    for (size_t i = 0; i < COUNT_OF(usual); i++)
        if (selection_measured(rules->baseline, usual[i]) &&
            !compare(check, baseline, usual[i], err))
            return false;
    if (check->items.count > before) return true;
    const struct metric *lead = selection_choose_metric(rules->baseline, NULL, err);
    return lead && compare(check, baseline, lead->name, err);
}

static bool is_incomplete_job(const struct check *check) {
    const struct selection *selection = check->suppressed.selection;
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        const struct process *process = &selection->profile->processes.items[i];
        bool is_cut_short = selection->processes[i] && check->endings[i].kind == ENDING_CUT_SHORT;
        if (process->record.rank >= 0 && (is_cut_short || selection->profile->lost_images))
            return true;
    }
    return false;
}

static bool check_limits(struct check *check, struct error *err) {
    const struct check_rules *rules = check->rules;
    if (!rules->budgets.count && !rules->baseline) check_nothing_lost(check);
    VEC_EACH(budget, rules->budgets)
        if (!check_budget(check, budget, err)) return false;
    if (!rules->baseline) return true;
    check->diff = diff_new(rules->baseline, check->suppressed.selection);
    struct suppressed baseline;
    suppressed_init(&baseline, rules->baseline, &rules->suppressions);
    bool ok = compare_all(check, &baseline, err);
    suppressed_free(&baseline);
    return ok;
}

static const char *consequence_of_stopping(const struct check *check) {
    bool needs_scan = false;
    bool counts = false;
    VEC_EACH(item, check->items) *(check_needs_scan(item->name) ? &needs_scan : &counts) = true;
    if (!needs_scan) return "it counts with what it had done until then";
    return counts ? "it is not checked for leaks, and counts with what it had done until then"
                  : "it is not checked for leaks";
}

static bool has_turned_scan_off(const struct process *process) {
    size_t count;
    const struct note_record *notes = IMAGE_RECORDS(process->image, TABLE_NOTES, &count);
    for (size_t i = 0; i < count; i++)
        if (text_starts(image_string(process->image, notes[i].text), LSAN_TURNED_OFF_CAUSE))
            return true;
    return false;
}

static void find_uncovered(struct check *check, const struct selection *selection) {
    bool needs_scan = false;
    VEC_EACH(item, check->items) needs_scan |= check_needs_scan(item->name);
    for (size_t i = 0; needs_scan && i < selection->profile->processes.count; i++) {
        const struct process *process = &selection->profile->processes.items[i];
        if (selection->processes[i] && has_turned_scan_off(process) && !check->turned_off.count++)
            check->turned_off.first = process;
    }
    check->outside = outside_find(selection);
}

bool check_run(struct check *check, const struct selection *selection,
               const struct check_rules *rules, struct error *err) {
    *check = (struct check){.rules = rules, .endings = endings_by_process(selection)};
    check->doubts =
        rules->baseline ? endings_compare(rules->baseline, selection) : endings_of_run(selection);
    /* Between two snapshots, a process that had ended before both raises no doubt. */
    for (size_t i = 0; !check->doubts.count && i < selection->profile->processes.count; i++)
        if (check->endings[i].kind == ENDING_CUT_SHORT) check->endings[i].kind = ENDING_USUAL;
    suppressed_init(&check->suppressed, selection, &rules->suppressions);
    check->leaks = leaks_group(&check->suppressed.remaining, NULL);
    check->job_is_incomplete = is_incomplete_job(check);
    bool ok = check_limits(check, err);
    check->stopped = endings_stopped(selection, consequence_of_stopping(check));
    find_uncovered(check, selection);
    return ok;
}

void check_free(struct check *check) {
    VEC_EACH(item, check->items) {
        VEC_FREE(item->failing_paths);
        free(item->why_unknown);
        check_processes_free(item);
    }
    VEC_FREE(check->items);
    endings_free(&check->doubts);
    endings_free(&check->stopped);
    free(check->endings);
    if (check->diff) diff_free(check->diff);
    leaks_free(&check->leaks);
    suppressed_free(&check->suppressed);
}
