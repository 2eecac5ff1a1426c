#include "model/selection.h"

#include "base/suggest.h"
#include "base/text.h"
#include "model/command_line.h"

static bool *all_true(size_t count) { return memset(xmalloc(count), true, count); }

void selection_init(struct selection *selection, const struct profile *profile) {
    *selection = (struct selection){.profile = profile,
                                    .heap = profile->strings.texts.items[0],
                                    .processes = all_true(profile->processes.count),
                                    .threads = all_true(profile->threads.count)};
}

void selection_free(struct selection *selection) {
    free(selection->processes);
    free(selection->threads);
    free(selection->paths);
    free(selection->description);
    free(selection->options);
}

bool selection_set_heap(struct selection *selection, const char *heap, struct error *err) {
    VEC_EACH(metric, selection->profile->metrics) {
        if (!*heap || strcmp(metric->heap, heap) != 0) continue;
        selection->heap = metric->heap;
        text_append(&selection->description, "%sheap %s", selection->description ? ", " : "", heap);
        return true;
    }
    if (strcmp(heap, "malloc") == 0) return true;
    struct interned heaps = {0};
    VEC_EACH(metric, selection->profile->metrics)
        intern(&heaps, *metric->heap ? metric->heap : "malloc");
    suggest_unknown(err, "heap", heap, (const char *const *)heaps.texts.items, heaps.texts.count);
    interned_free(&heaps);
    return false;
}

const struct metric *selection_metric(const struct selection *selection, const char *name) {
    const struct metric *other_case = NULL;
    VEC_EACH(metric, selection->profile->metrics) {
        if (metric->heap != selection->heap || strcasecmp(metric->name, name) != 0) continue;
        if (strcmp(metric->name, name) == 0) return metric;
        other_case = metric;
    }
    return other_case;
}

const struct metric *selection_measured(const struct selection *selection, const char *name) {
    const struct metric *metric = selection_metric(selection, name);
    return metric && !(selection_marks(selection, metric) & METRIC_UNKNOWN) ? metric : NULL;
}

const struct metric *selection_counter(const struct selection *selection,
                                       const struct metric *metric) {
    if (!text_ends(metric->name, "_bytes")) return NULL;
    char *name =
        text_format("%.*scount", (int)(strlen(metric->name) - strlen("bytes")), metric->name);
    const struct metric *counter = selection_measured(selection, name);
    free(name);
    return counter;
}

bool selection_lists(const struct selection *selection, const struct metric *metric) {
    return metric->heap == selection->heap && !metric->hidden;
}

/* A gauge's peak says more than a running sum, and an amount more than a count. */
static int weight(const struct metric *metric) {
    return 4 * metric->additive + 2 * (metric->unit != UNIT_COUNT) +
           (metric->kind == METRIC_AT_PEAK);
}

const struct metric *selection_lead_metric(const struct selection *selection, const char *event) {
    const struct metric *lead = NULL;
    VEC_EACH(metric, selection->profile->metrics) {
        if (!selection_lists(selection, metric) || (event && strcmp(metric->event, event) != 0))
            continue;
        if ((!lead || weight(metric) > weight(lead)) &&
            !(selection_marks(selection, metric) & METRIC_UNKNOWN))
            lead = metric;
    }
    return lead;
}

static void refuse_metric(const struct selection *selection, const char *name, struct error *err) {
    VEC(const char *) names = {0};
    VEC_EACH(metric, selection->profile->metrics)
        if (selection_lists(selection, metric)) VEC_PUSH(names, metric->name);
    char *command = selection_command(selection, "--view metrics");
    if (suggest_nearest(name, names.items, names.count))
        suggest_unknown(err, "metric", name, names.items, names.count);
    else
        error_set(err,
                  "this profile has no metric '%.200s'; %s lists its own, and cairn run -e records "
                  "others",
                  name, command);
    free(command);
    VEC_FREE(names);
}

const struct metric *selection_choose_metric(const struct selection *selection, const char *name,
                                             struct error *err) {
    const struct metric *metric =
        name ? selection_metric(selection, name) : selection_lead_metric(selection, NULL);
    if (metric && !(selection_marks(selection, metric) & METRIC_UNKNOWN)) return metric;
    char *command = selection_command(selection, "");
    if (metric)
        error_set(err, "%s was not measured in this run; %s says why", metric->name, command);
    else if (name)
        refuse_metric(selection, name, err);
    else
        error_set(err, "nothing was measured in this run; %s says why", command);
    free(command);
    return NULL;
}

struct selection selection_of_process(const struct selection *selection, uint32_t process) {
    struct selection one = *selection;
    one.processes = xcalloc(selection->profile->processes.count, sizeof *one.processes);
    one.processes[process] = true;
    return one;
}

const struct process *selection_first_process(const struct selection *selection) {
    size_t first = 0;
    while (first + 1 < selection->profile->processes.count && !selection->processes[first]) first++;
    return &selection->profile->processes.items[first];
}

bool selection_splits_processes(const struct selection *selection) {
    const struct profile *profile = selection->profile;
    for (size_t i = 0; i < profile->threads.count; i++)
        if (!selection->threads[i] && selection->processes[profile->threads.items[i].process])
            return true;
    return selection->paths != NULL;
}

uint32_t selection_marks(const struct selection *selection, const struct metric *metric) {
    const struct profile *profile = selection->profile;
    uint32_t marks = profile->lost_images ? METRIC_INCOMPLETE : 0;
    bool known = false;
    SELECTION_EACH_PROCESS(process, selection) {
        if (process->damage || process->stats[COUNTER_CHILDREN_UNRECORDED])
            marks |= METRIC_INCOMPLETE;
        if (!process_declares(process, metric)) continue;
        uint32_t own = process_marks(process, metric);
        known |= !(own & METRIC_UNKNOWN);
        marks |= own & METRIC_UNKNOWN ? METRIC_INCOMPLETE : own;
    }
    return known ? marks : METRIC_UNKNOWN;
}

uint64_t selection_statistic(const struct selection *selection, size_t statistic) {
    uint64_t sum = 0;
    SELECTION_EACH_PROCESS(process, selection) sum += process->stats[statistic];
    return sum;
}
