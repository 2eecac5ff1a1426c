#include "export/figures.h"

#include "base/text.h"

struct sums *export_figures(const struct export_request *request, struct error *err) {
    const struct selection *selection = request->selection;
    if (!request->metric->additive) {
        error_set(err,
                  "%s does not add up over call paths, which this format assumes; use --format "
                  "csv, or another --metric",
                  request->metric->name);
        return NULL;
    }
    VEC(const struct metric *) metrics = {0};
    VEC_PUSH(metrics, request->metric);
    VEC_EACH(metric, selection->profile->metrics)
        if (!request->metric_chosen && metric != request->metric && metric->additive &&
            selection_lists(selection, metric) &&
            !(selection_marks(selection, metric) & METRIC_UNKNOWN))
            VEC_PUSH(metrics, metric);
    struct sums *sums = sums_gather(selection, metrics.items, metrics.count, BY_PATH);
    VEC_FREE(metrics);
    return sums;
}

char *export_title(const struct export_request *request) {
    const struct selection *selection = request->selection;
    char *title = xstrdup(selection_first_process(selection)->command);
    if (selection->description) text_append(&title, " (only %s)", selection->description);
    char *safe = text_safe(title);
    free(title);
    return safe;
}

char *export_metric_label(const struct sums *sums, size_t column) {
    char *label = text_safe(sums_metric(sums, column)->name);
    if (sums_marks(sums, column) & METRIC_ESTIMATED) text_append(&label, " (estimated)");
    if (sums_marks(sums, column) & METRIC_INCOMPLETE) text_append(&label, " (incomplete)");
    return label;
}
