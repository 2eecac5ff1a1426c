#include "features/diff/text.h"

#include "base/text.h"
#include "base/units.h"
#include "features/diff/change.h"
#include "features/diff/places.h"
#include "features/leaks/feature.h"
#include "report/outcome.h"
#include "report/summary/summary.h"

enum { ROWS_OF_ONE = 20, ROWS_OF_EACH = 5, BINARIES_NAMED = 3 };

static struct screen *screen_of(struct diff_view *view) { return &view->reports[DIFF_NEW].screen; }

static char *proportion(int64_t old, int64_t change) {
    enum { LARGEST_IN_PERCENT = 9 };
    if (!change || old <= 0) return xstrdup(change ? "new" : "");
    if (change / old >= LARGEST_IN_PERCENT)
        return text_format("x%.0f", (double)change / (double)old + 1);
    return text_format("%s%s", change > 0 ? "+" : "-",
                       units_share(change == INT64_MIN ? INT64_MAX : llabs(change), old).text);
}

static void add_figures(struct table *table, struct diff_view *view, struct sums *const *sides,
                        size_t row) {
    struct screen *screen = screen_of(view);
    int64_t change = diff_change(sides, row);
    int64_t old = sums_value(sides[DIFF_OLD], row, 0);
    uint32_t marks = diff_marks(view->diff, sides);
    struct figure figure = change_figure(screen, sums_metric(sides[DIFF_NEW], 0), change, marks);
    table_cell(table, change ? figure.text : "none");
    /* A part of a run beside a whole one is no saving of so many per cent. */
    char *text = view->diff->doubts.count ? xstrdup("") : proportion(old, change);
    table_cell(table, text);
    free(text);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        table_cell(table, screen_cell(screen, sides[side], row, 0).text);
}

/* Adds a row for these places taken together. */
static void add_sum(struct table *table, const struct diff_places *places,
                    const struct ranked *rows, size_t count) {
    struct sums *sides[DIFF_SIDES];
    diff_places_sum(places, rows, count, sides);
    add_figures(table, places->view, sides, 0);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sides[side]);
}

static void print_ranking(const struct diff_places *places, const struct ranking *ranking) {
    struct diff_view *view = places->view;
    size_t limit = view->limit ? view->limit : view->metric ? ROWS_OF_ONE : ROWS_OF_EACH;
    struct table table = TABLE_OF("change", "", "old", "new", "call path");
    for (size_t i = 0; i < ranking->count && i < limit; i++) {
        add_figures(&table, view, places->sides, ranking->items[i].row);
        char *label = diff_place_label(places, ranking->items[i].row);
        table_label(&table, "%s", label);
        free(label);
    }
    if (ranking->count > limit) {
        add_sum(&table, places, ranking->items + limit, ranking->count - limit);
        table_label(&table, "other places that changed (%s)",
                    units_exact((int64_t)(ranking->count - limit)).text);
    }
    add_sum(&table, places, NULL, 0);
    table_label(&table, "in all, with what did not change");
    table_print(&table, screen_of(view));
}

/* The places where one metric changed most, with a row for the rest and one for the total. */
static void print_places(struct diff_view *view, const struct diff_metric *metric) {
    struct diff_places places = diff_places(view, metric);
    struct ranking ranking = diff_rank(places.sides);
    char *title = text_format("%s: %s", metric->name, metric->sides[DIFF_NEW]->description);
    if (ranking.count || view->metric) summary_heading(&view->reports[DIFF_NEW], title);
    if (ranking.count)
        print_ranking(&places, &ranking);
    else if (view->metric)
        screen_put(screen_of(view), STYLE_PLAIN, "No place changed.\n");
    free(title);
    VEC_FREE(ranking);
    diff_places_free(&places);
}

/* Returns whether any path changed in any metric. */
static bool print_totals(struct diff_view *view) {
    const struct diff *diff = view->diff;
    struct table table = TABLE_OF("change", "", "old", "new", "total");
    bool changed = false;
    VEC_EACH(metric, diff->shared) {
        struct sums *sides[DIFF_SIDES];
        for (enum diff_side side = 0; side < DIFF_SIDES; side++)
            sides[side] = sums_gather(diff->sides[side], &metric->sides[side], 1, BY_NOTHING);
        if (sums_value(sides[DIFF_OLD], 0, 0) || sums_value(sides[DIFF_NEW], 0, 0)) {
            add_figures(&table, view, sides, 0);
            table_label(&table, "%s", metric->name);
        }
        changed = changed || diff_metric_changed(diff, metric);
        for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sides[side]);
    }
    fputc('\n', screen_of(view)->out);
    table_print(&table, screen_of(view));
    return changed;
}

static void print_telling_metrics(struct diff_view *view) {
    diff_metric_list metrics = diff_telling_metrics(view->diff);
    VEC_EACH(metric, metrics) print_places(view, *metric);
    VEC_FREE(metrics);
}

static void print_side(struct diff_view *view, enum diff_side side) {
    const struct selection *selection = view->diff->sides[side];
    const struct process *first = selection_first_process(selection);
    char *command = text_fit(first->command, screen_of(view)->width / 2);
    struct outcome run = outcome_of(selection);
    char *outcome = outcome_text(&run);
    outcome_free(&run);
    char *line = text_format("%s | %s | %s", selection->profile->location, command, outcome);
    free(outcome);
    screen_wrap(screen_of(view), STYLE_BOLD, side == DIFF_OLD ? "old" : "new", 5, line);
    if (side == DIFF_NEW && selection->description)
        screen_wrap(screen_of(view), STYLE_YELLOW, "only", 5, selection->description);
    free(line);
    free(command);
}

diff_remarks diff_remarks_of(const struct diff *diff) {
    diff_remarks remarks = {0};
    VEC_EACH(doubt, diff->doubts) VEC_PUSH(remarks, ending_doubt_text(doubt));
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        char *suppressed = leaks_suppressed_text(diff->sides[side]);
        if (suppressed)
            VEC_PUSH(remarks, text_format("in the %s profile, rules %s",
                                          side == DIFF_OLD ? "old" : "new", suppressed));
        free(suppressed);
        char *names = NULL;
        VEC_EACH(metric, diff->one_sided)
            if (metric->sides[side]) text_append(&names, "%s%s", names ? ", " : "", metric->name);
        if (names)
            VEC_PUSH(remarks, text_format("not compared, as only the %s profile has them: %s",
                                          side == DIFF_OLD ? "old" : "new", names));
        free(names);
    }
    char *binaries = NULL;
    for (size_t i = 0; i < diff->coarse.count && i <= BINARIES_NAMED; i++)
        text_append(&binaries, "%s%s", i ? ", " : "",
                    i < BINARIES_NAMED ? diff->coarse.items[i] : "and others");
    if (binaries)
        VEC_PUSH(remarks, text_format("functions without symbols cannot be matched between builds, "
                                      "so they are merged in %s; keep the symbols",
                                      binaries));
    free(binaries);
    return remarks;
}

void diff_print(struct diff_view *view) {
    struct screen *screen = screen_of(view);
    print_side(view, DIFF_OLD);
    print_side(view, DIFF_NEW);
    diff_remarks remarks = diff_remarks_of(view->diff);
    size_t warnings = view->diff->doubts.count;
    for (size_t i = 0; i < warnings && i < remarks.count; i++)
        screen_wrap(screen, STYLE_RED, "WARNING", 8, remarks.items[i]);
    if (view->metric)
        print_places(view, view->metric);
    else if (print_totals(view))
        print_telling_metrics(view);
    else
        screen_put(screen, STYLE_BOLD, "No call path changed.\n");
    if (remarks.count > warnings) fputc('\n', screen->out);
    for (size_t i = warnings; i < remarks.count; i++)
        screen_wrap(screen, STYLE_YELLOW, "note", 5, remarks.items[i]);
    VEC_EACH(remark, remarks) free(*remark);
    VEC_FREE(remarks);
    screen_legend(screen);
}
