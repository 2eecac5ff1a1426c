#include "features/diff/text.h"

#include "base/text.h"
#include "base/units.h"
#include "features/diff/change.h"
#include "features/leaks/feature.h"
#include "model/attribution/naming.h"
#include "report/summary/summary.h"

enum { ROWS_OF_ONE = 20, ROWS_OF_EACH = 5, DEFAULT_DEPTH = 2, FRAMES_PASSED = 256 };
enum { BINARIES_NAMED = 3 };

/* A metric's changes by place: the function that answers for a path, and its nearest callers. */
struct places {
    struct diff_view *view;
    const struct folding *foldings[DIFF_SIDES];
    struct labelled_tree chains; /* innermost function first */
    struct sums *sides[DIFF_SIDES];
    VEC(struct ranked) examples; /* for each chain, the path that changed most */
};

static struct screen *screen_of(struct diff_view *view) { return &view->reports[DIFF_NEW].screen; }

/* A path is folded as one side would fold it, so both sides' figures stay together. */
struct cursor {
    const struct profile *profile;
    const struct folding *folding;
    const uint32_t *nodes;
    uint32_t path;
};

static struct cursor site_of(const struct places *places, uint32_t node) {
    const struct diff *diff = places->view->diff;
    enum diff_side side = diff_origin(diff, node);
    const struct folding *folding = places->foldings[side];
    return (struct cursor){diff->sides[side]->profile, folding, diff->nodes[side],
                           folding->sites[diff->origins[side][node]]};
}

/* To the nearest caller that is neither the library nor the same function; 0 if there is none. */
static void step_out(const struct diff *diff, struct cursor *cursor) {
    const char *name = diff_name(diff, cursor->nodes[cursor->path]);
    for (size_t i = 0; (cursor->path = path_parent(cursor->profile, cursor->path)); i++) {
        uint32_t frame = path_frame_id(cursor->profile, cursor->path);
        if (i == FRAMES_PASSED || (cursor->folding->roles[frame] != ROLE_LIBRARY &&
                                   diff_name(diff, cursor->nodes[cursor->path]) != name))
            return;
    }
}

static uint32_t chain_of(struct places *places, uint32_t node) {
    const struct diff *diff = places->view->diff;
    size_t depth = places->view->depth ? places->view->depth : DEFAULT_DEPTH;
    uint32_t chain = 0;
    for (struct cursor at = site_of(places, node); at.path && depth--; step_out(diff, &at))
        chain =
            tree_child(&places->chains, chain, diff->paths.nodes.items[at.nodes[at.path]].label);
    return chain;
}

static void gather_places(struct places *places, const struct diff_metric *metric) {
    const struct diff *diff = places->view->diff;
    struct sums *by_path[DIFF_SIDES];
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        by_path[side] = diff_sums(diff, metric, side);
        places->foldings[side] = report_folding(&places->view->reports[side], metric->sides[side]);
    }
    tree_init(&places->chains);
    uint32_t *chains = xcalloc(diff->paths.nodes.count, sizeof *chains);
    for (uint32_t node = 1; node < diff->paths.nodes.count; node++)
        if (!sums_is_empty(by_path[DIFF_OLD], node) || !sums_is_empty(by_path[DIFF_NEW], node))
            chains[node] = chain_of(places, node);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        places->sides[side] = sums_regroup(by_path[side], chains, places->chains.nodes.count);
    while (places->examples.count < places->chains.nodes.count)
        VEC_PUSH(places->examples, (struct ranked){0});
    struct ranking changed = diff_rank(by_path);
    VEC_EACH(path, changed) {
        uint32_t chain = chains[path->row];
        if (!places->examples.items[chain].row &&
            (path->value > 0) == (diff_change(places->sides, chain) > 0))
            places->examples.items[chain] = *path;
    }
    VEC_FREE(changed);
    free(chains);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(by_path[side]);
}

/* Lines are left out: a row stands for every line of its function. */
static char *place_label(const struct places *places, uint32_t chain) {
    const struct diff *diff = places->view->diff;
    struct cursor at = site_of(places, places->examples.items[chain].row);
    size_t depth = places->view->depth ? places->view->depth : DEFAULT_DEPTH;
    char *label = NULL;
    for (size_t i = 0; at.path && i < depth; i++, step_out(diff, &at)) {
        const struct frame *frame = path_frame(at.profile, at.path);
        char *name = naming_short(diff_name(diff, at.nodes[at.path]));
        text_append(&label, "%s%s", i ? " < " : "", name);
        if (!i && frame->file) text_append(&label, " (%s)", text_basename(frame->file));
        free(name);
    }
    return label ? label : xstrdup(FRAME_NAME_EMPTY);
}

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
static void add_sum(struct table *table, const struct places *places, const struct ranked *rows,
                    size_t count) {
    struct sums *sides[DIFF_SIDES];
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        sides[side] = rows ? sums_like(places->sides[side], 1) : sums_overall(places->sides[side]);
        for (size_t i = 0; i < count; i++)
            sums_add(sides[side], 0, places->sides[side], rows[i].row);
    }
    add_figures(table, places->view, sides, 0);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sides[side]);
}

static void print_ranking(const struct places *places, const struct ranking *ranking) {
    struct diff_view *view = places->view;
    size_t limit = view->limit ? view->limit : view->metric ? ROWS_OF_ONE : ROWS_OF_EACH;
    struct table table = TABLE_OF("change", "", "old", "new", "call path");
    for (size_t i = 0; i < ranking->count && i < limit; i++) {
        add_figures(&table, view, places->sides, ranking->items[i].row);
        char *label = place_label(places, ranking->items[i].row);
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
    struct places places = {.view = view};
    gather_places(&places, metric);
    struct ranking ranking = diff_rank(places.sides);
    char *title = text_format("%s: %s", metric->name, metric->sides[DIFF_NEW]->description);
    if (ranking.count || view->metric) summary_heading(&view->reports[DIFF_NEW], title);
    if (ranking.count)
        print_ranking(&places, &ranking);
    else if (view->metric)
        screen_put(screen_of(view), STYLE_PLAIN, "No place changed.\n");
    free(title);
    VEC_FREE(ranking);
    VEC_FREE(places.examples);
    tree_free(&places.chains);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(places.sides[side]);
}

static bool some_path_changed(const struct diff *diff, const struct diff_metric *metric) {
    struct sums *sides[] = {diff_sums(diff, metric, DIFF_OLD), diff_sums(diff, metric, DIFF_NEW)};
    bool changed = false;
    for (size_t row = 0; !changed && row < sums_rows(sides[DIFF_NEW]); row++)
        changed = diff_change(sides, row) != 0;
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sides[side]);
    return changed;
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
        changed = changed || diff_change(sides, 0) || some_path_changed(diff, metric);
        for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sides[side]);
    }
    fputc('\n', screen_of(view)->out);
    table_print(&table, screen_of(view));
    return changed;
}

static void print_telling_metrics(struct diff_view *view) {
    static const char *const favourites[] = {"lost_bytes", "leaked_bytes", "peak_bytes",
                                             "alloc_count"};
    const struct diff *diff = view->diff;
    const char *covered = NULL;
    for (size_t i = 0; i < COUNT_OF(favourites); i++) {
        VEC_EACH(metric, diff->shared) {
            if (strcmp(metric->name, favourites[i]) != 0) continue;
            print_places(view, metric);
            covered = metric->sides[DIFF_NEW]->event;
        }
    }
    VEC_EACH(pair, diff->shared) {
        const struct metric *metric = pair->sides[DIFF_NEW];
        if (metric->event != covered &&
            selection_lead_metric(diff->sides[DIFF_NEW], metric->event) == metric)
            print_places(view, pair);
    }
}

static void print_side(struct diff_view *view, enum diff_side side) {
    const struct selection *selection = view->diff->sides[side];
    const struct process *first = selection_first_process(selection);
    char *command = text_fit(first->command, screen_of(view)->width / 2);
    char *outcome = process_outcome(selection->profile, first);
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
    for (size_t i = 0; i < warnings; i++)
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
