/* text.c: the ranks, processes or threads that stand out, and the paths that make them so. */
#include "base/text.h"
#include "features/jobs/feature.h"
#include "features/timeline/feature.h"
#include "report/outcome.h"

enum { SETS_SHOWN = 4, PEERS_SHOWN = 5, INDENT = 9 };

struct compared metrics_to_compare(const struct report *report) {
    struct compared metrics = {0};
    const struct metric *first =
        report->metric ? report->metric : report_metric(report, "leaked_bytes");
    if (first) VEC_PUSH(metrics, first);
    VEC_EACH(metric, report->profile->metrics)
        if (!report->metric && metric != first &&
            selection_lead_metric(report->selection, metric->event) == metric)
            VEC_PUSH(metrics, metric);
    return metrics;
}

struct path_labels uneven_path_labels(struct report *report, const struct metric *metric,
                                      const struct peer_set *peer_set, size_t limit) {
    struct path_labels labels = {
        .profile = report->profile, .folding = report_folding(report, metric), .with_lines = true};
    for (size_t i = 0; i < peer_set->paths.count && i < limit; i++)
        path_labels_add(&labels, peer_set->paths.items[i].path);
    return labels;
}

struct drawing {
    struct report *report;
    const struct metric *metric;
    uint32_t marks;
};

static struct figure figure(const struct drawing *drawing, int64_t value) {
    return screen_figure(&drawing->report->screen, drawing->metric, value, drawing->marks);
}

static char *short_label(const struct profile *profile, const struct peer_set *peer_set,
                         uint32_t peer) {
    char *label = peer_label(profile, peer_set, peer);
    char *number = strchr(label, ' ') + 1;
    number[strcspn(number, " ")] = '\0';
    return label;
}

/* NULL if there are none. */
static char *list_outliers(const struct drawing *drawing, const struct peer_set *peer_set) {
    const struct ranking *outliers = &peer_set->outliers;
    char *line = NULL;
    for (size_t i = 0; i < outliers->count && i < PEERS_SHOWN; i++) {
        char *label = peer_label(drawing->report->profile, peer_set, outliers->items[i].row);
        text_append(&line, "%s%s has %s", i ? ", " : "", label,
                    figure(drawing, peer_set->peers.items[outliers->items[i].row].total).text);
        free(label);
    }
    if (outliers->count > PEERS_SHOWN)
        text_append(&line, ", and %zu more stand out", outliers->count - PEERS_SHOWN);
    if (line) text_append(&line, "; the median is %s", figure(drawing, peer_set->median).text);
    return line;
}

/* A peer that stopped early may differ from the others for that reason alone. */
static void print_endings(struct report *report, const struct peer_set *peer_set) {
    struct ending *endings = endings_by_process(report->selection);
    size_t peers = peer_set->kind == PEERS_THREADS ? 1 : peer_set->peers.count;
    size_t count = 0;
    char *line = NULL;
    for (uint32_t i = 0; i < peers; i++) {
        uint32_t id = peer_set->peers.items[i].process;
        const struct process *process = &report->profile->processes.items[id];
        if (!process_is_cut_short(process, endings[id]) || count++ >= PEERS_SHOWN) continue;
        char *label = peer_set->kind == PEERS_THREADS ? process_name(process)
                                                      : peer_label(report->profile, peer_set, i);
        char *ending = process_ending(process, endings[id]);
        text_append(&line, "%s%s (%s)", line ? ", " : "", label, ending);
        free(ending);
        free(label);
    }
    if (count > PEERS_SHOWN) text_append(&line, ", and %zu more", count - PEERS_SHOWN);
    if (line) screen_wrap(&report->screen, STYLE_YELLOW, "PARTIAL", INDENT, line);
    free(line);
    free(endings);
}

static void add_row(struct table *table, const struct drawing *drawing,
                    const struct peer_set *peer_set, const struct variation *variation,
                    const char *label) {
    char *holder = short_label(drawing->report->profile, peer_set, variation->holder);
    table_cell(table, figure(drawing, variation->max).text);
    table_cell(table, variation->max == variation->min ? "all" : holder);
    table_cell(table, figure(drawing, variation_rounded(variation->mean)).text);
    table_cell(table, figure(drawing, variation->min).text);
    table_cell(table, figure(drawing, variation_rounded(variation->deviation)).text);
    table_label(table, "%s", label);
    free(holder);
}

static void print_table(const struct drawing *drawing, const struct peer_set *peer_set) {
    struct report *report = drawing->report;
    struct table table = TABLE_OF("max", "held by", "mean", "min", "deviation", "call path");
    size_t limit = report->limit ? report->limit : IMBALANCE_PATHS;
    struct path_labels labels = uneven_path_labels(report, drawing->metric, peer_set, limit);
    for (size_t i = 0; i < peer_set->paths.count && i < limit; i++) {
        char *chain = path_labels_chain(&labels, peer_set->paths.items[i].path);
        add_row(&table, drawing, peer_set, &peer_set->paths.items[i].variation, chain);
        free(chain);
    }
    path_labels_free(&labels);
    add_row(&table, drawing, peer_set, &peer_set->total, "in all");
    table_print(&table, &report->screen);
    if (!peer_set->has_paths)
        screen_wrap(&report->screen, STYLE_DIM, "", 0,
                    "The merge kept no call paths for these alone; their own profiles have them.");
    else if (peer_set->paths.count > limit)
        screen_put(&report->screen, STYLE_DIM, "other paths that differ: %s; --limit shows them\n",
                   units_exact((int64_t)(peer_set->paths.count - limit)).text);
}

static void print_peer_set(const struct drawing *drawing, const struct peer_set *peer_set) {
    struct report *report = drawing->report;
    char *title = text_format("%s over %s %s%s of %s", drawing->metric->name,
                              units_exact((int64_t)peer_set->peers.count).text,
                              peer_set->forked && peer_set->kind != PEERS_THREADS ? "forked " : "",
                              peer_kind_name(peer_set->kind), peer_set->program);
    report_title(report, title);
    char *outliers = list_outliers(drawing, peer_set);
    if (outliers) screen_wrap(&report->screen, STYLE_YELLOW, "OUTLIERS", INDENT, outliers);
    print_endings(report, peer_set);
    print_table(drawing, peer_set);
    free(outliers);
}

/* Returns how many sets have been printed in all. */
static size_t print_metric(struct drawing drawing, const struct imbalance *imbalance,
                           size_t printed) {
    struct screen *screen = &drawing.report->screen;
    size_t count = imbalance->peer_sets.count;
    for (size_t i = 0; i < count && i < SETS_SHOWN; i++) {
        if (printed++) fputc('\n', screen->out);
        print_peer_set(&drawing, &imbalance->peer_sets.items[i]);
    }
    if (count > SETS_SHOWN)
        screen_put(screen, STYLE_DIM, "smaller programs left out: %zu; --process picks one\n",
                   count - SETS_SHOWN);
    return printed;
}

bool imbalance_view(struct report *report, struct error *err) {
    if (report->profile->process_groups.count && report->selection->paths)
        return error_set(err, "a merged file cannot compare processes on a part of their paths; "
                              "leave out --function and --module, or read the run's directory");
    notices_complain(report->selection);
    struct compared metrics = metrics_to_compare(report);
    size_t printed = 0;
    VEC_EACH(metric, metrics) {
        struct imbalance *imbalance = imbalance_new(report->selection, *metric);
        printed =
            print_metric((struct drawing){report, *metric, imbalance->marks}, imbalance, printed);
        imbalance_free(imbalance);
    }
    VEC_FREE(metrics);
    if (!printed)
        screen_wrap(&report->screen, STYLE_PLAIN, "", 0,
                    "There is nothing to compare: no program with figures has several ranks, "
                    "processes or threads here.");
    return true;
}

bool has_several_ranks(const struct selection *selection) {
    int32_t seen = -1;
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        int32_t rank = selection->profile->processes.items[i].record.rank;
        if (!selection->processes[i] || rank < 0) continue;
        if (seen >= 0 && rank != seen) return true;
        seen = rank;
    }
    return false;
}

void imbalance_section(struct report *report, struct summary *summary) {
    (void)summary;
    if (!has_several_ranks(report->selection)) return;
    if (profile_is_merged(report->profile) && report->selection->paths) return; /* see the view */
    struct compared metrics = metrics_to_compare(report);
    bool has_heading = false;
    VEC_EACH(metric, metrics) {
        struct imbalance *imbalance = imbalance_new(report->selection, *metric);
        const struct peer_set *peer_set = imbalance_odd_ranks(imbalance);
        struct drawing drawing = {report, *metric, imbalance->marks};
        char *outliers = peer_set ? list_outliers(&drawing, peer_set) : NULL;
        if (outliers) {
            if (!has_heading) summary_heading(report, "RANKS THAT STAND OUT");
            has_heading = true;
            char *line = text_format("%s: %s", (*metric)->name, outliers);
            screen_wrap(&report->screen, STYLE_PLAIN, "", 2, line);
            free(line);
        }
        free(outliers);
        imbalance_free(imbalance);
    }
    if (has_heading) report_point_to(report, 2, "for their call paths", "--view imbalance");
    VEC_FREE(metrics);
}

bool hosts_view(struct report *report, struct error *err) {
    (void)err;
    notices_complain(report->selection);
    struct hosts hosts = hosts_list(report->selection);
    hosts_print(report, &hosts);
    VEC_FREE(hosts);
    return true;
}
