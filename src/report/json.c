#include "report/json.h"

#include "model/margin.h"
#include "report/feature.h"
#include "report/outcome.h"

static struct sums *gather_listed(const struct selection *selection, enum sums_key key) {
    VEC(const struct metric *) metrics = {0};
    VEC_EACH(metric, selection->profile->metrics)
        if (selection_lists(selection, metric)) VEC_PUSH(metrics, metric);
    struct sums *sums = sums_gather(selection, metrics.items, metrics.count, key);
    VEC_FREE(metrics);
    return sums;
}

static uint32_t marks_in(const struct sums *sums, size_t column, const struct process *process) {
    uint32_t overall = sums_marks(sums, column);
    return process ? process_marks(process, sums_metric(sums, column)) | (overall & METRIC_UNKNOWN)
                   : overall;
}

/* A figure that is unknown is left out: it is not 0. */
static struct json *row_totals(const struct sums *sums, size_t row, const struct process *process) {
    struct json *totals = json_object();
    for (size_t c = 0; c < sums_columns(sums); c++)
        if (!(marks_in(sums, c, process) & METRIC_UNKNOWN))
            json_set(totals, sums_metric(sums, c)->name, json_integer(sums_value(sums, row, c)));
    return totals;
}

static struct json *row_marks(const struct sums *sums, const struct process *process) {
    struct json *all = json_object();
    for (size_t c = 0; c < sums_columns(sums); c++) {
        uint32_t marks = marks_in(sums, c, process);
        if (!marks) continue;
        struct json *words = json_set_array(all, sums_metric(sums, c)->name);
        if (marks & METRIC_ESTIMATED) json_append(words, json_text("estimated"));
        if (marks & METRIC_INCOMPLETE) json_append(words, json_text("incomplete"));
        if (marks & METRIC_UNKNOWN) json_append(words, json_text("unknown"));
    }
    return all;
}

static struct json *total_margins(const struct sums *sums) {
    struct json *margins = json_object();
    for (size_t c = 0; c < sums_columns(sums); c++) {
        const struct metric *metric = sums_metric(sums, c);
        if (margin_is_known(metric, sums_marks(sums, c)))
            json_set(margins, metric->name, json_integer(sums_margin(sums, 0, c)));
    }
    return margins;
}

static void add_totals(struct report *report, struct json *root) {
    struct sums *sums = gather_listed(report->selection, BY_NOTHING);
    json_set(root, "totals", row_totals(sums, 0, NULL));
    json_set(root, "marks", row_marks(sums, NULL));
    json_set(root, "margins", total_margins(sums));
    sums_free(sums);
}

static void add_metrics(struct report *report, struct json *root) {
    static const char *const units[] = {"count", "bytes", "nanoseconds"};
    struct json *metrics = json_object();
    json_set(root, "metrics", metrics);
    struct json *heaps = json_set_array(root, "heaps");
    struct idmap seen = {0};
    VEC_EACH(metric, report->profile->metrics) {
        if (*metric->heap && idmap_add(&seen, (uintptr_t)metric->heap, metric->id) == metric->id)
            json_append(heaps, json_text(metric->heap));
        if (!selection_lists(report->selection, metric)) continue;
        json_set(metrics, metric->name,
                 JSON_OBJECT({"event", json_text(metric->event)},
                             {"unit", json_text(units[metric->unit])},
                             {"description", json_text(metric->description)},
                             {"additive", json_bool(metric->additive)}));
    }
    idmap_free(&seen);
}

static struct json *stats_of(const struct selection *selection, const struct process *process) {
    struct json *stats = json_object();
    for (size_t n = 0; n < STAT_COUNT; n++) {
        size_t i = (n + COUNTER_COUNT) % STAT_COUNT; /* the derived ones lead */
        uint64_t value = process ? process->stats[i] : selection_statistic(selection, i);
        json_set(stats, statistics[i].key, json_integer(value));
    }
    return stats;
}

struct json *json_integer_if(bool is_known, uint64_t value) {
    return is_known ? json_integer(value) : json_null();
}

static struct json *describe_process(const struct process *process, struct ending ending) {
    const struct process_record *record = &process->record;
    return JSON_OBJECT(
        {"pid", json_integer(record->pid)}, {"parent_pid", json_integer(record->parent_pid)},
        {"command", json_text(process->command)}, {"host", json_text(process->host)},
        {"rank", json_integer_if(record->rank >= 0, record->rank)},
        {"end", json_text(process_end_name(process))},
        {"exit_status", json_integer_if(record->end == END_EXIT, record->end_code)},
        {"signal", json_integer_if(record->end == END_SIGNAL, record->end_code)},
        {"ending", json_take_text(process_ending(process, ending))},
        {"cut_short", json_bool(process_is_cut_short(process, ending))},
        {"duration_ns", json_integer_if(record->end_ns, record->end_ns)},
        {"resident_peak", json_integer_if(record->resident_peak, record->resident_peak)});
}

static void add_processes(struct report *report, struct json *root) {
    struct sums *sums = gather_listed(report->selection, BY_PROCESS);
    struct ending *endings = endings_by_process(report->selection);
    struct json *list = json_set_array(root, "processes");
    for (size_t i = 0; i < report->profile->processes.count; i++) {
        if (!report->selection->processes[i]) continue;
        const struct process *process = &report->profile->processes.items[i];
        struct json *entry = describe_process(process, endings[i]);
        json_set(entry, "totals", row_totals(sums, i, process));
        json_set(entry, "marks", row_marks(sums, process));
        json_set(entry, "stats", stats_of(report->selection, process));
        json_append(list, entry);
    }
    free(endings);
    sums_free(sums);
}

struct json *json_call_path(const struct profile *profile, uint32_t path) {
    struct json *names = json_array();
    for (; path; path = path_parent(profile, path))
        json_prepend(names, json_text(path_function(profile, path)->name));
    return names;
}

struct json *json_set_place(struct json *object, const struct profile *profile, uint32_t frame) {
    const struct frame *place = &profile->frames.items[frame];
    json_set(object, "function", json_text(profile->functions.items[place->function].name));
    json_set(object, "file", json_text(place->file));
    json_set(object, "line", json_integer(place->line));
    return object;
}

static void add_threads(struct report *report, struct json *root) {
    struct sums *sums = gather_listed(report->selection, BY_THREAD);
    struct json *list = json_set_array(root, "threads");
    for (size_t i = 0; i < report->profile->threads.count; i++) {
        const struct thread *thread = &report->profile->threads.items[i];
        const struct process *process = &report->profile->processes.items[thread->process];
        if (!report->selection->threads[i] || (!thread->record.members && sums_is_empty(sums, i)))
            continue;
        json_append(list,
                    JSON_OBJECT({"pid", json_integer(process->record.pid)},
                                {"tid", json_integer(thread->record.tid)},
                                {"name", json_text(thread->name)},
                                {"members", json_integer(thread->record.members)},
                                {"started_by", json_call_path(report->profile, thread->creator)},
                                {"totals", row_totals(sums, i, process)}));
    }
    sums_free(sums);
}

static void add_notices(struct report *report, struct json *root) {
    struct notices notices = notices_collect(report->selection);
    struct json *warnings = json_set_array(root, "warnings");
    struct json *remarks = json_set_array(root, "remarks");
    VEC_EACH(notice, notices.list)
        json_append(notice->level == NOTE_WARNING ? warnings : remarks, json_text(notice->text));
    notices_free(&notices);
}

static void add_features(struct report *report, struct json *root, bool beside_totals) {
    FEATURES_EACH(key, json)
        if ((key->rank == RANK_FIRST) == beside_totals) json_set(root, key->name, key->run(report));
}

void json_report(struct report *report) {
    struct json *root = JSON_OBJECT({"profile", json_text(report->profile->location)});
    add_totals(report, root);
    add_features(report, root, true);
    add_metrics(report, root);
    json_set(root, "stats", stats_of(report->selection, NULL));
    json_set(root, "findings", findings_json(report));
    add_notices(report, root);
    add_processes(report, root);
    add_threads(report, root);
    add_features(report, root, false);
    json_print(root, report->screen.out);
}
