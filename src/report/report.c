#include "report/report.h"

#include "base/text.h"
#include "base/units.h"
#include "model/command_line.h"
#include "report/feature.h"

enum { DEFAULT_ROWS = 20, CALLER_ROWS = 10 };

struct cached_value {
    void *(*compute)(const struct selection *);
    const char *heap;
    void *value;
};

void report_init(struct report *report, const struct selection *selection, FILE *out) {
    *report = (struct report){.profile = selection->profile,
                              .selection = selection,
                              .threshold = 0.01,
                              .fold = &fold_defaults,
                              .range = WHOLE_RUN};
    screen_init(&report->screen, out);
}

void report_free(struct report *report) {
    VEC_EACH(cached, report->cache) free(cached->value);
    VEC_FREE(report->cache);
    free(report->range_options);
    for (size_t i = 0; i < COUNT_OF(report->foldings); i++) folding_free(report->foldings[i]);
}

const struct view *view_at(size_t index) {
    FEATURES_EACH(view, views)
        if (index-- == 0) return view;
    return NULL;
}

char *report_command(const struct report *report, const char *options) {
    char *command = selection_command(report->selection, "");
    text_append(&command, "%s %s", report->range_options ? report->range_options : "", options);
    return command;
}

void report_point_to(struct report *report, size_t indent, const char *purpose,
                     const char *options) {
    char *command = selection_command(report->selection, options);
    char *line = text_format("%s: %s", purpose, command);
    screen_wrap(&report->screen, STYLE_DIM, "", indent, line);
    free(line);
    free(command);
}

void report_title(struct report *report, char *title) {
    const char *only = report->selection->description;
    if (only) text_append(&title, " (only %s)", only);
    screen_wrap(&report->screen, STYLE_BOLD, "", 0, title);
    free(title);
}

bool report_view(struct report *report, const struct view *view, struct error *err) {
    if (view->uses_metric) {
        const struct metric *metric = report->metric;
        char *title = text_format("%s%s%s", metric->name, *metric->description ? ": " : "",
                                  metric->description);
        for (size_t i = 0; features[i]; i++)
            if (features[i]->title_suffix)
                text_append(&title, "%s", features[i]->title_suffix(report, metric));
        report_title(report, title);
    }
    bool printed = view->run(report, err);
    screen_legend(&report->screen);
    return printed;
}

const struct folding *report_folding_at(struct report *report, enum fold_level level) {
    if (report->fold->keep_frames) level = FOLD_NOTHING;
    if (!report->foldings[level])
        report->foldings[level] = folding_new(report->profile, level, report->fold);
    return report->foldings[level];
}

const struct folding *report_folding(struct report *report, const struct metric *metric) {
    return report_folding_at(report, metric->sized ? FOLD_ALL : FOLD_LIBRARIES);
}

const struct folding *report_library_folding(struct report *report) {
    return report_folding_at(report, FOLD_ALL);
}

const struct folding *report_binary_folding(struct report *report, const struct metric *metric) {
    return report_folding_at(report, metric->sized ? FOLD_STANDARD : FOLD_NOTHING);
}

const struct metric *report_metric(const struct report *report, const char *name) {
    return selection_measured(report->selection, name);
}

struct sums *report_sums(const struct report *report, const struct metric *metric,
                         enum sums_key key) {
    const struct metric *metrics[2] = {metric, selection_counter(report->selection, metric)};
    return sums_gather(report->selection, metrics, metrics[1] ? 2 : 1, key);
}

const void *report_cached(struct report *report, void *(*compute)(const struct selection *)) {
    const char *heap = report->selection->heap;
    VEC_EACH(cached, report->cache)
        if (cached->compute == compute && cached->heap == heap) return cached->value;
    void *value = compute(report->selection);
    VEC_PUSH(report->cache, (struct cached_value){compute, heap, value});
    return value;
}

static void add_row(struct report *report, const struct listing *listing, struct table *table,
                    const struct sums *overall, uint32_t row) {
    table_figures(table, &report->screen, listing->sums, row, overall);
    if (listing->inclusive)
        table_cell(table, screen_cell(&report->screen, listing->inclusive, row, 0).text);
    char *label = listing->label(report, row, listing->context);
    table_label(table, "%s", label);
    free(label);
}

/* Adds the rows with the most in their callees, of those that are not shown yet. */
static void add_callers(struct report *report, const struct listing *listing, struct table *table,
                        const struct sums *overall, bool *shown, size_t limit) {
    struct ranking callers = sums_rank(listing->inclusive);
    VEC_EACH(caller, callers) {
        if (shown[caller->row] || !listing->callers[caller->row] ||
            caller->value == sums_value(listing->sums, caller->row, 0))
            continue;
        if (!limit--) break;
        add_row(report, listing, table, overall, caller->row);
        shown[caller->row] = true;
    }
    VEC_FREE(callers);
}

void report_listing(struct report *report, const struct listing *listing) {
    struct sums *overall = sums_overall(listing->sums);
    struct ranking ranking = sums_rank(listing->sums);
    size_t limit = report->limit ? report->limit : listing->limit ? listing->limit : DEFAULT_ROWS;
    if (!report->limit && ranking.count == limit + 1) limit++; /* a rest of one saves nothing */
    struct table table = {.cuts_labels = listing->cuts_labels};
    table_headings(&table, overall);
    if (listing->inclusive) table_cell(&table, "with callees");
    table_label(&table, "%s", listing->heading);
    bool *shown = xcalloc(sums_rows(listing->sums), sizeof *shown);
    size_t listed = ranking.count < limit ? ranking.count : limit;
    for (size_t i = 0; i < listed; i++) {
        add_row(report, listing, &table, overall, ranking.items[i].row);
        shown[ranking.items[i].row] = true;
    }
    size_t spare = limit - listed + (report->limit ? 0 : CALLER_ROWS);
    if (listing->callers) add_callers(report, listing, &table, overall, shown, spare);
    struct sums *rest = sums_like(overall, 1);
    int64_t others = 0;
    VEC_EACH(entry, ranking) {
        if (shown[entry->row]) continue;
        sums_add(rest, 0, listing->sums, entry->row);
        others++;
    }
    if (others) {
        table_figures(&table, &report->screen, rest, 0, overall);
        table_label(&table, "other %s (%s)", listing->plural, units_exact(others).text);
    }
    if (ranking.count != 1) {
        table_figures(&table, &report->screen, overall, 0, overall);
        table_label(&table, "in all");
    }
    table_print(&table, &report->screen);
    free(shown);
    VEC_FREE(ranking);
    sums_free(rest);
    sums_free(overall);
}
