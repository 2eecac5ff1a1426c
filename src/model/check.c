#include "model/check.h"

#include "base/quantity.h"
#include "base/text.h"
#include "model/diff.h"

#define DEFAULT_TOLERANCE "5%"

static char *explain_unknown(const struct selection *selection, const struct metric *metric) {
    const struct profile *profile = selection->profile;
    const struct process *first = NULL;
    size_t others = 0;
    for (size_t i = 0; metric && i < profile->processes.count; i++) {
        const struct process *process = &profile->processes.items[i];
        if (!selection->processes[i] || !process_declares(process, metric) ||
            !(process_marks(process, metric) & METRIC_UNKNOWN) ||
            !losses_why_unknown(selection, process))
            continue;
        others += first != NULL;
        if (!first) first = process;
    }
    if (first) {
        char *text = text_format("in %s (pid %u)", first->program, first->record.pid);
        if (others) text_append(&text, " and %zu more", others);
        text_append(&text, ", %s", losses_why_unknown(selection, first));
        if (!(selection_marks(selection, metric) & METRIC_UNKNOWN))
            text_append(&text, ", or choose a program with --process");
        return text;
    }
    if (metric && !(selection_marks(selection, metric) & METRIC_UNKNOWN))
        return xstrdup("a part of the run was not measured; cairn report says why");
    if (*selection->heap)
        return xstrdup("a named heap is not scanned for leaks; use --max leaked_bytes=0");
    return xstrdup("it was not measured; record with its event, which for the heap is MEMLEAK");
}

static void give_up(struct check_item *item, char *why) {
    item->outcome = CHECK_UNKNOWN;
    item->why_unknown = why;
}

/* Returns the figure by path, or NULL if it is unknown. */
static int64_t *measure(struct check *check, struct check_item *item) {
    const struct selection *selection = check->excused.selection;
    item->marks = item->metric ? selection_marks(selection, item->metric) : METRIC_UNKNOWN;
    if (item->marks & METRIC_UNKNOWN) {
        give_up(item, explain_unknown(selection, item->metric));
        return NULL;
    }
    struct net_figures figures = excused_figures(&check->excused, item->metric);
    item->value = figures.total;
    item->excused = figures.excused;
    return figures.by_path;
}

static const struct ending_doubt *find_doubt(const struct check *check, bool of_baseline) {
    VEC_EACH(doubt, check->doubts)
        if (doubt->is_of_old_run == of_baseline) return doubt;
    return NULL;
}

/* A figure that lacks a part can fail, but cannot pass. A baseline that lacks one sets no limit. */
static void judge(struct check *check, struct check_item *item, const int64_t *by_path) {
    const struct selection *selection = check->excused.selection;
    const struct ending_doubt *of_baseline = item->has_baseline ? find_doubt(check, true) : NULL;
    if (!of_baseline && item->value > item->limit) {
        item->outcome = CHECK_FAILED;
        for (uint32_t path = 1; path < selection->profile->paths.nodes.count; path++)
            if (by_path[path] > 0) VEC_PUSH(item->guilty, (struct ranked){path, by_path[path]});
        ranking_sort(&item->guilty);
    } else if (item->marks & METRIC_INCOMPLETE) {
        give_up(item, explain_unknown(selection, item->metric));
    } else if (of_baseline || find_doubt(check, false)) {
        item->outcome = CHECK_UNKNOWN;
        item->doubt = of_baseline ? of_baseline : find_doubt(check, false);
    }
}

static void add_item(struct check *check, struct check_item item) {
    if (item.outcome > check->outcome) check->outcome = item.outcome;
    VEC_PUSH(check->items, item);
}

static void check_limit(struct check *check, const char *name, int64_t limit) {
    struct check_item item = {
        .name = name, .metric = selection_metric(check->excused.selection, name), .limit = limit};
    int64_t *by_path = measure(check, &item);
    if (by_path) judge(check, &item, by_path);
    free(by_path);
    add_item(check, item);
}

static void check_nothing_lost(struct check *check) {
    check_limit(check, "lost_bytes", 0);
    if (check->outcome != CHECK_FAILED && check->excused.remaining.count)
        check_limit(check, "lost_count", 0); /* blocks of no size */
}

static const struct metric *find_metric(const struct check *check, const char *name,
                                        struct error *err) {
    const struct metric *metric = selection_metric(check->excused.selection, name);
    return metric ? metric : selection_choose_metric(check->excused.selection, name, err);
}

static bool check_budget(struct check *check, const struct limit *budget, struct error *err) {
    const struct metric *metric = find_metric(check, budget->metric, err);
    int64_t limit = 0;
    if (!metric) return false;
    if (!quantity_parse(budget->amount, metric->unit, &limit))
        return error_set(err, "'%.100s' is no limit for %s; write %s", budget->amount, metric->name,
                         quantity_example(metric->unit));
    check_limit(check, metric->name, limit);
    return true;
}

static bool allow_for_tolerance(const struct check *check, struct check_item *item,
                                struct error *err) {
    const char *general = DEFAULT_TOLERANCE;
    const char *own = NULL;
    VEC_EACH(tolerance, check->rules->tolerances) {
        double fraction;
        int64_t amount;
        if (tolerance->metric && strcasecmp(tolerance->metric, item->name) == 0)
            own = tolerance->amount;
        if (!tolerance->metric && (quantity_parse_percentage(tolerance->amount, &fraction) ||
                                   quantity_parse(tolerance->amount, item->metric->unit, &amount)))
            general = tolerance->amount;
    }
    double fraction = 0;
    int64_t amount = 0;
    const char *text = own ? own : general;
    if (!quantity_parse_percentage(text, &fraction) &&
        !quantity_parse(text, item->metric->unit, &amount))
        return error_set(err,
                         "'%.100s' is no tolerance for %s; write a percentage such as 10%%, or %s",
                         text, item->name, quantity_example(item->metric->unit));
    long double limit = (long double)item->baseline + (double)item->baseline * fraction + amount;
    item->limit = limit < 0x1p63L && limit > -0x1p63L ? (int64_t)(limit + 1e-6L) : INT64_MAX;
    return true;
}

/* Leaves each group of like paths' growth with the largest of them. */
static void subtract_baseline(const struct diff *diff, int64_t *by_path, const int64_t *earlier) {
    size_t count = diff->sides[DIFF_NEW]->profile->paths.nodes.count;
    int64_t *growth = xcalloc(diff->paths.nodes.count, sizeof *growth);
    uint32_t *largest = xcalloc(diff->paths.nodes.count, sizeof *largest);
    for (size_t path = 0; path < diff->sides[DIFF_OLD]->profile->paths.nodes.count; path++)
        growth[diff->nodes[DIFF_OLD][path]] -= earlier[path];
    for (uint32_t path = 0; path < count; path++) {
        uint32_t node = diff->nodes[DIFF_NEW][path];
        growth[node] += by_path[path];
        if (by_path[path] > by_path[largest[node]]) largest[node] = path;
    }
    memset(by_path, 0, count * sizeof *by_path);
    for (size_t node = 0; node < diff->paths.nodes.count; node++)
        by_path[largest[node]] = growth[node];
    free(largest);
    free(growth);
}

static bool is_measured(const struct selection *selection, const struct metric *metric) {
    return metric && !(selection_marks(selection, metric) & METRIC_UNKNOWN);
}

struct comparison {
    struct excused excused; /* of the baseline */
    struct diff *diff;
};

static bool compare(struct check *check, struct comparison *baseline, const char *name,
                    struct error *err) {
    struct check_item item = {.name = name,
                              .metric = selection_metric(check->excused.selection, name)};
    const struct metric *earlier = selection_metric(check->rules->baseline, name);
    int64_t *by_path = measure(check, &item);
    bool ok = true;
    if (by_path && !is_measured(check->rules->baseline, earlier)) {
        give_up(&item, xstrdup("the baseline lacks it; record the baseline again"));
    } else if (by_path) {
        struct net_figures figures = excused_figures(&baseline->excused, earlier);
        item.has_baseline = true;
        item.baseline = figures.total;
        subtract_baseline(baseline->diff, by_path, figures.by_path);
        free(figures.by_path);
        ok = allow_for_tolerance(check, &item, err);
        judge(check, &item, by_path);
    }
    free(by_path);
    add_item(check, item);
    return ok;
}

static bool compare_all(struct check *check, struct comparison *baseline, struct error *err) {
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
        if (is_measured(rules->baseline, selection_metric(rules->baseline, usual[i])) &&
            !compare(check, baseline, usual[i], err))
            return false;
    if (check->items.count > before) return true;
    const struct metric *lead = selection_choose_metric(rules->baseline, NULL, err);
    return lead && compare(check, baseline, lead->name, err);
}

bool check_run(struct check *check, const struct selection *selection,
               const struct check_rules *rules, struct error *err) {
    *check = (struct check){.rules = rules};
    check->doubts =
        rules->baseline ? endings_compare(rules->baseline, selection) : endings_of_run(selection);
    if (rules->budgets.count || rules->baseline) check->stopped = endings_excused(selection);
    excused_init(&check->excused, selection, &rules->suppressions);
    if (!rules->budgets.count && !rules->baseline) check_nothing_lost(check);
    VEC_EACH(budget, rules->budgets)
        if (!check_budget(check, budget, err)) return false;
    if (!rules->baseline) return true;
    struct comparison baseline = {.diff = diff_new(rules->baseline, selection)};
    excused_init(&baseline.excused, rules->baseline, &rules->suppressions);
    bool ok = compare_all(check, &baseline, err);
    excused_free(&baseline.excused);
    diff_free(baseline.diff);
    return ok;
}

void check_free(struct check *check) {
    VEC_EACH(item, check->items) {
        VEC_FREE(item->guilty);
        free(item->why_unknown);
    }
    VEC_FREE(check->items);
    endings_free(&check->doubts);
    endings_free(&check->stopped);
    excused_free(&check->excused);
}
