/* diff.c: cairn diff. */
#include "features/diff/text.h"

#include "base/text.h"
#include "cli/input.h"
#include "report/html/html.h"
#include "report/notices.h"

static const struct option_spec options[] = {
    {"metric", 'm', "METRIC", "compare only this figure, at more length", false, NULL},
    {"json", 0, NULL, "write the totals and every changed call path for a script", false, NULL},
    {"html", 0, "FILE", "write a page whose flame graph is coloured by change", false, NULL},
    SUPPRESSIONS_OPTION,
    {"limit", 'n', "N", "show this many rows", false, NULL},
    {"depth", 0, "N", "tell rows apart by this many functions (default: 2)", false, NULL},
    {0},
};

static const struct example examples[] = {
    {"cairn diff before.profile after.profile", "what a change did to the heap"},
    {"cairn diff before.profile after.profile --html change.html",
     "the same, to explore and share"},
    {"cairn diff cairn-server-4711-snapshot-1 cairn-server-4711-snapshot-2 -m leaked_bytes",
     "what a server has kept between two snapshots"},
    {0},
};

static void complain_of(const struct selection *selection) {
    struct notices notices = notices_collect(selection);
    VEC_EACH(notice, notices.list)
        if (notice->level == NOTE_WARNING)
            text_complain("warning: %s: %s", selection->profile->location, notice->text);
    notices_free(&notices);
}

static bool write_out(struct diff_view *view, const struct arguments *arguments,
                      struct error *err) {
    struct html_options page = {.path = arguments_value(arguments, "html"),
                                .metric = view->metric ? view->metric->name : NULL,
                                .max_nodes = view->limit};
    bool json = arguments_has(arguments, "json");
    if (page.path && json)
        return error_set(err, "--html and --json each choose the output; keep one");
    if (page.path) return diff_page(view, &page, err);
    (json ? diff_json : diff_print)(view);
    return true;
}

static bool show(struct diff_view *view, const struct arguments *arguments, struct error *err) {
    const struct diff *diff = view->diff;
    if (!diff->shared.count)
        return error_set(err, "%s and %s share no metric; record both with the same events",
                         arguments->operands[DIFF_OLD], arguments->operands[DIFF_NEW]);
    const char *metric = arguments_value(arguments, "metric");
    if (metric && !(view->metric = diff_metric(diff, metric, err))) return false;
    struct fold_options fold = input_fold_options(arguments);
    const struct profile *profiles[DIFF_SIDES];
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        report_init(&view->reports[side], diff->sides[side], stdout);
        view->reports[side].fold = &fold;
        profiles[side] = diff->sides[side]->profile;
        complain_of(diff->sides[side]);
    }
    bool written =
        fold_options_validate(&fold, profiles, DIFF_SIDES, err) && write_out(view, arguments, err);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) report_free(&view->reports[side]);
    fold_options_free(&fold);
    return written;
}

static int run(const struct arguments *arguments, struct error *err) {
    struct diff_view view = {0};
    struct input older;
    struct input newer;
    if (!arguments_number(arguments, "limit", 1, &view.limit, err) ||
        !arguments_number(arguments, "depth", 1, &view.depth, err) ||
        !input_open_suppressed(&older, arguments->operands[DIFF_OLD], arguments, err))
        return STATUS_BAD_INPUT;
    bool ok = input_open_suppressed(&newer, arguments->operands[DIFF_NEW], arguments, err);
    if (ok) {
        struct diff *diff = diff_new(&older.selection, &newer.selection);
        view.diff = diff;
        ok = show(&view, arguments, err);
        diff_free(diff);
        input_close(&newer);
    }
    input_close(&older);
    return ok ? STATUS_OK : STATUS_BAD_INPUT;
}

const struct command command_diff = {
    .name = "diff",
    .summary = "show what changed between two profiles",
    .operands = "OLD NEW",
    .description = "Compares two profiles, on the metrics that they share. Call paths are "
                   "matched by their functions' names, so rebuilding, moving lines or renaming the "
                   "program changes nothing. Filters and --suppressions apply to both.",
    .page = "check.md",
    .options = {options, filter_options, fold_options},
    .headings = {[1] = "Filters", [2] = "Folding"},
    .examples = examples,
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
