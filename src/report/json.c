#include "report/json.h"

#include "base/text.h"
#include "model/margin.h"
#include "report/feature.h"

static void set_named(json_t *object, const char *name, json_t *value) {
    char *key = text_valid(name);
    json_object_set_new(object, key, value);
    free(key);
}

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
static json_t *row_totals(const struct sums *sums, size_t row, const struct process *process) {
    json_t *totals = json_object();
    for (size_t c = 0; c < sums_columns(sums); c++)
        if (!(marks_in(sums, c, process) & METRIC_UNKNOWN))
            set_named(totals, sums_metric(sums, c)->name, json_integer(sums_value(sums, row, c)));
    return totals;
}

static json_t *row_marks(const struct sums *sums, const struct process *process) {
    json_t *all = json_object();
    for (size_t c = 0; c < sums_columns(sums); c++) {
        uint32_t marks = marks_in(sums, c, process);
        if (!marks) continue;
        json_t *words = json_array();
        if (marks & METRIC_ESTIMATED) json_array_append_new(words, json_string("estimated"));
        if (marks & METRIC_INCOMPLETE) json_array_append_new(words, json_string("incomplete"));
        if (marks & METRIC_UNKNOWN) json_array_append_new(words, json_string("unknown"));
        set_named(all, sums_metric(sums, c)->name, words);
    }
    return all;
}

static json_t *total_margins(const struct sums *sums) {
    json_t *margins = json_object();
    for (size_t c = 0; c < sums_columns(sums); c++) {
        const struct metric *metric = sums_metric(sums, c);
        if (margin_is_known(metric, sums_marks(sums, c)))
            set_named(margins, metric->name, json_integer(sums_margin(sums, 0, c)));
    }
    return margins;
}

static void add_totals(struct report *report, json_t *root) {
    struct sums *sums = gather_listed(report->selection, BY_NOTHING);
    json_object_set_new(root, "totals", row_totals(sums, 0, NULL));
    json_object_set_new(root, "marks", row_marks(sums, NULL));
    json_object_set_new(root, "margins", total_margins(sums));
    sums_free(sums);
}

static void add_metrics(struct report *report, json_t *root) {
    static const char *const units[] = {"count", "bytes", "nanoseconds"};
    json_t *metrics = json_object();
    json_t *heaps = json_array();
    struct idmap seen = {0};
    VEC_EACH(metric, report->profile->metrics) {
        if (*metric->heap && idmap_add(&seen, (uintptr_t)metric->heap, metric->id) == metric->id)
            json_array_append_new(heaps, json_text(metric->heap));
        if (!selection_lists(report->selection, metric)) continue;
        set_named(metrics, metric->name,
                  json_pack("{so ss so sb}", "event", json_text(metric->event), "unit",
                            units[metric->unit], "description", json_text(metric->description),
                            "additive", metric->additive));
    }
    idmap_free(&seen);
    json_object_set_new(root, "metrics", metrics);
    json_object_set_new(root, "heaps", heaps);
}

static json_t *stats_of(const struct selection *selection, const struct process *process) {
    json_t *stats = json_object();
    for (size_t n = 0; n < STAT_COUNT; n++) {
        size_t i = (n + COUNTER_COUNT) % STAT_COUNT; /* the derived ones lead */
        uint64_t value = process ? process->stats[i] : selection_statistic(selection, i);
        json_object_set_new(stats, statistics[i].key, json_integer((json_int_t)value));
    }
    return stats;
}

json_t *json_integer_if(bool is_known, uint64_t value) {
    return is_known ? json_integer((json_int_t)value) : json_null();
}

static json_t *describe_process(const struct process *process) {
    const struct process_record *record = &process->record;
    return json_pack("{sI sI so so so ss so so so so}", "pid", (json_int_t)record->pid,
                     "parent_pid", (json_int_t)record->parent_pid, "command",
                     json_text(process->command), "host", json_text(process->host), "rank",
                     json_integer_if(record->rank >= 0, record->rank), "end",
                     process_end_name(process), "exit_status",
                     json_integer_if(record->end == END_EXIT, record->end_code), "signal",
                     json_integer_if(record->end == END_SIGNAL, record->end_code), "duration_ns",
                     json_integer_if(record->end_ns, record->end_ns), "resident_peak",
                     json_integer_if(record->resident_peak, record->resident_peak));
}

static void add_processes(struct report *report, json_t *root) {
    struct sums *sums = gather_listed(report->selection, BY_PROCESS);
    json_t *list = json_array();
    for (size_t i = 0; i < report->profile->processes.count; i++) {
        if (!report->selection->processes[i]) continue;
        const struct process *process = &report->profile->processes.items[i];
        json_t *entry = describe_process(process);
        json_object_set_new(entry, "totals", row_totals(sums, i, process));
        json_object_set_new(entry, "marks", row_marks(sums, process));
        json_object_set_new(entry, "stats", stats_of(report->selection, process));
        json_array_append_new(list, entry);
    }
    json_object_set_new(root, "processes", list);
    sums_free(sums);
}

json_t *json_call_path(const struct profile *profile, uint32_t path) {
    json_t *names = json_array();
    for (; path; path = path_parent(profile, path))
        json_array_insert_new(names, 0, json_text(path_function(profile, path)->name));
    return names;
}

json_t *json_place(const struct profile *profile, uint32_t frame, json_t *more) {
    const struct frame *place = &profile->frames.items[frame];
    json_t *entry = json_pack("{so so sI}", "function",
                              json_text(profile->functions.items[place->function].name), "file",
                              json_text(place->file), "line", (json_int_t)place->line);
    json_object_update_new(entry, more);
    return entry;
}

static void add_threads(struct report *report, json_t *root) {
    struct sums *sums = gather_listed(report->selection, BY_THREAD);
    json_t *list = json_array();
    for (size_t i = 0; i < report->profile->threads.count; i++) {
        const struct thread *thread = &report->profile->threads.items[i];
        const struct process *process = &report->profile->processes.items[thread->process];
        if (!report->selection->threads[i] || (!thread->record.members && sums_is_empty(sums, i)))
            continue;
        json_array_append_new(
            list, json_pack("{sI sI so sI so so}", "pid", (json_int_t)process->record.pid, "tid",
                            (json_int_t)thread->record.tid, "name", json_text(thread->name),
                            "members", (json_int_t)thread->record.members, "started_by",
                            json_call_path(report->profile, thread->creator), "totals",
                            row_totals(sums, i, process)));
    }
    json_object_set_new(root, "threads", list);
    sums_free(sums);
}

static void add_notices(struct report *report, json_t *root) {
    struct notices notices = notices_collect(report->selection);
    json_t *warnings = json_array();
    json_t *remarks = json_array();
    VEC_EACH(notice, notices.list)
        json_array_append_new(notice->level == NOTE_WARNING ? warnings : remarks,
                              json_text(notice->text));
    json_object_set_new(root, "warnings", warnings);
    json_object_set_new(root, "remarks", remarks);
    notices_free(&notices);
}

static void add_features(struct report *report, json_t *root, bool beside_totals) {
    FEATURES_EACH(key, json) {
        json_t *value = (key->rank == RANK_FIRST) == beside_totals ? key->run(report) : NULL;
        if (value) json_object_set_new(root, key->name, value);
    }
}

void json_report(struct report *report) {
    json_t *root = json_pack("{so}", "profile", json_text(report->profile->location));
    add_totals(report, root);
    add_features(report, root, true);
    add_metrics(report, root);
    json_object_set_new(root, "stats", stats_of(report->selection, NULL));
    json_object_set_new(root, "findings", findings_json(report));
    add_notices(report, root);
    add_processes(report, root);
    add_threads(report, root);
    add_features(report, root, false);
    json_print(root, report->screen.out);
}
