#include "export/export.h"

#include "base/output.h"
#include "base/text.h"
#include "cli/input.h"
#include "features/leaks/feature.h"
#include "report/notices.h"

static const char *format_choice(size_t index, const char **summary) {
    if (!export_formats[index]) return NULL;
    *summary = export_formats[index]->summary;
    return export_formats[index]->name;
}

static const struct option_spec options[] = {
    {"format", 'f', "FORMAT", "what to write", false, format_choice},
    {"metric", 'm', "METRIC",
     "the figure to export (default: as for cairn report, and the others too if the "
     "format has room)",
     false, NULL},
    {"output", 'o', "FILE", "write here, and not to standard output", false, NULL},
    SUPPRESSIONS_OPTION,
    {0},
};

static const struct example examples[] = {
    {"cairn export --format folded --metric leaked_bytes -o leaks.folded",
     "the newest run's unfreed bytes, ready for a flame graph"},
    {"cairn export cairn-make-4711 -f folded -m alloc_count --process cc1",
     "the allocations of one program in a build"},
    {0},
};

/* Foreign formats have no place for marks, so they go to standard error. */
static void complain_of_marks(const struct export_request *request) {
    notices_complain(request->selection);
    uint32_t marks = selection_marks(request->selection, request->metric);
    if (marks & METRIC_ESTIMATED)
        text_complain("%s is estimated from samples", request->metric->name);
    if (marks & METRIC_INCOMPLETE)
        text_complain("warning: %s is incomplete", request->metric->name);
    char *suppressed = leaks_suppressed_text(request->selection);
    if (suppressed) text_complain("%s", suppressed);
    free(suppressed);
}

static bool export(const struct export_format *format, const struct selection *selection,
                   const struct arguments *arguments, struct error *err) {
    const char *metric = arguments_value(arguments, "metric");
    struct export_request request = {.selection = selection,
                                     .metric = selection_choose_metric(selection, metric, err),
                                     .metric_chosen = metric != NULL,
                                     .path = arguments_value(arguments, "output")};
    if (!request.metric) return false;
    complain_of_marks(&request);
    if (format->medium == EXPORT_OWN_FILES) return format->write(&request, err);
    struct output output;
    if (!output_open(&output, request.path, format->medium == EXPORT_BINARY, err)) return false;
    request.out = output.stream;
    return output_close(&output, format->write(&request, err), err);
}

static int run(const struct arguments *arguments, struct error *err) {
    const char *name = arguments_value(arguments, "format");
    if (!name) {
        error_set(err, "no format was chosen; add --format folded, or see cairn export --help");
        return STATUS_BAD_INPUT;
    }
    int format = choice_find(format_choice, "format", name, err);
    struct input input;
    if (format < 0 || !input_open_suppressed(&input, arguments->operands[0], arguments, err))
        return STATUS_BAD_INPUT;
    bool ok = export(export_formats[format], &input.selection, arguments, err);
    input_close(&input);
    return ok ? STATUS_OK : STATUS_BAD_INPUT;
}

const struct command command_export = {
    .name = "export",
    .summary = "write a profile in another tool's format",
    .operands = "[PROFILE]",
    .description =
        "Writes a profile in another tool's format, with whole call paths. " PROFILE_HELP,
    .page = "reports.md",
    .options = {options, filter_options},
    .headings = {[1] = "Filters"},
    .examples = examples,
    .max_operands = 1,
    .run = run,
};
