#include "cli/input.h"
#include "cli/time_range.h"
#include "model/command_line.h"
#include "report/feature.h"

static const char *view_choice(size_t index, const char **summary) {
    const struct view *view = view_at(index);
    if (!view) return NULL;
    *summary = view->summary;
    return view->name;
}

static const struct option_spec options[] = {
    {"view", 'v', "VIEW", "what to show", false, view_choice},
    {"metric", 'm', "METRIC", "the figure to show; --view metrics lists them", false, NULL},
    {"finding", 0, "N", "show a finding's whole stacks and source lines", false, NULL},
    {"all", 'a', NULL, "show all of the default report, not only what fits the screen", false,
     NULL},
    {"json", 0, NULL, "write totals, statistics and processes for a script", false, NULL},
    {"html", 0, "FILE", "write one page to explore and share, which works offline", false, NULL},
    {"source", 0, NULL, "embed the source files in that page", false, NULL},
    SUPPRESSIONS_OPTION,
    {"limit", 'n', "N", "show this many rows or stacks", false, NULL},
    {"depth", 0, "N", "show this many levels of a tree", false, NULL},
    {"threshold", 0, "PERCENT", "sum a tree's smaller branches together (default: 1)", false, NULL},
    {0},
};

static const struct example examples[] = {
    {"cairn report --finding 1", "the whole stacks behind the newest run's first finding"},
    {"cairn report --html report.html --source", "a page with flame graphs, timeline and code"},
    {"cairn report --view bottom-up --metric leaked_bytes", "who allocated what was not freed"},
    {"cairn report --view resident", "why the resident size is not the heap's size"},
    {"cairn report --view growth --from 30s", "what a server keeps adding to, after its warm-up"},
    {"cairn report cairn-server-4711 --thread 'worker*' --fold pool_get",
     "only the workers, with pool_get's blocks charged to its callers"},
    {"cairn report --own libsqlite3", "look inside a library that is otherwise folded"},
    {0},
};

static bool read_threshold(const char *text, double *threshold, struct error *err) {
    if (!text) return true;
    char *end;
    *threshold = strtod(text, &end) / 100;
    if (end != text && !end[*end == '%'] && *threshold >= 0 && *threshold <= 1) return true;
    return error_set(err, "--threshold cannot be '%.200s'; give a percentage from 0 to 100", text);
}

static bool write_page(struct report *report, const struct arguments *arguments,
                       struct error *err) {
    struct html_options page = {.path = arguments_value(arguments, "html"),
                                .view = arguments_value(arguments, "view"),
                                .metric = report->metric ? report->metric->name : NULL,
                                .sources = arguments_has(arguments, "source"),
                                .max_nodes = report->limit};
    notices_complain(report->selection);
    return html_report(report, &page, err);
}

static bool validate_page_options(const struct arguments *arguments, struct error *err) {
    bool html = arguments_has(arguments, "html");
    if (html && (arguments_has(arguments, "json") || arguments_has(arguments, "finding")))
        return error_set(err, "--html, --finding and --json each choose the output; keep one");
    if (!html && arguments_has(arguments, "source"))
        return error_set(err, "--source embeds files in a page; add --html FILE");
    return true;
}

/* Other views show totals, which a range would seem to narrow but does not. A page has a timeline,
 * whichever view it opens on. */
static bool validate_range(const struct view *view, const struct arguments *arguments,
                           struct error *err) {
    if (view->uses_range || arguments_has(arguments, "html") ||
        (!arguments_has(arguments, "from") && !arguments_has(arguments, "to")))
        return true;
    return error_set(err,
                     "--from and --to cannot narrow the %s view, whose figures are of the whole "
                     "run; use --view growth, or diff two snapshots",
                     view->name);
}

static bool show(struct report *report, const struct view *view, const struct arguments *arguments,
                 struct error *err) {
    size_t finding = 0;
    if (!arguments_number(arguments, "finding", 1, &finding, err) ||
        !arguments_number(arguments, "limit", 1, &report->limit, err) ||
        !arguments_number(arguments, "depth", 1, &report->depth, err) ||
        !read_threshold(arguments_value(arguments, "threshold"), &report->threshold, err) ||
        !time_range_read(arguments, report->selection, &report->range, err) ||
        !fold_options_validate(report->fold, &report->profile, 1, err))
        return false;
    for (const struct option_spec *spec = time_range_options; spec->name; spec++)
        if (arguments_has(arguments, spec->name))
            command_add_option(&report->range_options, spec->name,
                               arguments_value(arguments, spec->name));
    report->whole = arguments_has(arguments, "all");
    const char *metric = arguments_value(arguments, "metric");
    if (metric || view->uses_metric) {
        report->metric = selection_choose_metric(report->selection, metric, err);
        if (!report->metric) return false;
    }
    if (arguments_has(arguments, "json")) {
        json_report(report);
        return true;
    }
    if (arguments_has(arguments, "html")) return write_page(report, arguments, err);
    if (finding || view->uses_metric) notices_complain(report->selection);
    return finding ? finding_print(report, finding, err) : report_view(report, view, err);
}

static bool open_and_show(const struct view *view, const struct arguments *arguments,
                          struct error *err) {
    struct input input;
    if (!input_open_suppressed(&input, arguments->operands[0], arguments, err)) return false;
    struct report report;
    report_init(&report, &input.selection, stdout);
    struct fold_options fold = input_fold_options(arguments);
    report.fold = &fold;
    bool ok = show(&report, view, arguments, err);
    report_free(&report);
    fold_options_free(&fold);
    input_close(&input);
    return ok;
}

static int run(const struct arguments *arguments, struct error *err) {
    if (!validate_page_options(arguments, err)) return STATUS_BAD_INPUT;
    const char *name = arguments_value(arguments, "view");
    if ((name != NULL) + arguments_has(arguments, "json") + arguments_has(arguments, "finding") >
        1) {
        error_set(err, "--view, --finding and --json each choose the output; keep one");
        return STATUS_BAD_INPUT;
    }
    if (!name) name = arguments_has(arguments, "metric") ? "sites" : view_at(0)->name;
    int view = choice_find(view_choice, "view", name, err);
    bool ok = view >= 0 && validate_range(view_at(view), arguments, err) &&
              open_and_show(view_at(view), arguments, err);
    return ok ? STATUS_OK : STATUS_BAD_INPUT;
}

const struct command command_report = {
    .name = "report",
    .summary = "show a profile's findings, trees and tables",
    .operands = "[PROFILE]",
    .description = "Shows what a profile holds, summed over all its processes. " PROFILE_HELP,
    .page = "reports.md",
    .options = {options, filter_options, time_range_options, fold_options},
    .headings = {[1] = "Filters", [3] = "Folding"},
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
