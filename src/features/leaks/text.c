/* text.c: what the default report and the warnings say of memory that was not freed. */
#include "base/text.h"
#include "features/leaks/apply_suppressions.h"
#include "features/leaks/feature.h"

/* As "4.9 KiB lost in 1 block". */
static void add_suppressed(struct report *report, char **line, const char *name,
                           const char *state) {
    const struct metric *metric = report_metric(report, name);
    if (!metric) return;
    struct sums *sums = report_sums(report, metric, BY_NOTHING);
    if (!sums_is_empty(sums, 0))
        text_append(line, "%s %s %s in %s block%s", *line ? " and" : "suppressed",
                    screen_cell(&report->screen, sums, 0, 0).text, state,
                    screen_cell(&report->screen, sums, 0, 1).text,
                    units_plural(sums_value(sums, 0, 1)));
    sums_free(sums);
}

static char *describe_suppressed(struct report *report) {
    char *text = NULL;
    add_suppressed(report, &text, METRIC_SUPPRESSED_LOST, "lost");
    add_suppressed(report, &text, METRIC_SUPPRESSED_REACHABLE, "reachable");
    return text;
}

char *leaks_suppressed_text(const struct selection *selection) {
    struct report report;
    report_init(&report, selection, stderr);
    char *text = describe_suppressed(&report);
    report_free(&report);
    return text;
}

static void judge(const struct report *report, struct summary *summary, const struct metric *leaked,
                  const struct metric *lost) {
    uint32_t marks = selection_marks(report->selection, leaked) |
                     (lost ? selection_marks(report->selection, lost) : 0);
    bool has_rest = sums_total(report->selection, leaked);
    if (marks & METRIC_INCOMPLETE)
        summary->caveat = "The heap's figures are incomplete, so a leak may have gone unseen.";
    if (marks) return;
    /* Without a scan, only the lack of findings shows that what is left is harmless. */
    if (lost ? sums_total(report->selection, lost) != 0 : has_rest && summary->finding_count)
        return;
    if (has_rest && !lost)
        summary->all_clear =
            summary->remark
                ? "All that is not freed is suppressed, or the C library's own."
                : "All that is not freed is the C library's own, such as its stream buffers.";
    else if (summary->remark)
        summary->all_clear = "Nothing is lost but what is suppressed.";
    else
        summary->all_clear = has_rest ? "Nothing is lost." : "Every byte was freed.";
}

void leaks_totals(struct report *report, struct summary *summary, const struct metric *leaked) {
    const struct metric *lost = report_metric(report, "lost_bytes");
    char **line = &summary->totals;
    if (lost) text_append(summary_clause(line), "lost %s", summary_total(report, lost).text);
    text_append(summary_clause(line), "not freed %s", summary_total(report, leaked).text);
    if (!lost && selection_metric(report->selection, "lost_bytes"))
        text_append(line, " (lost or reachable: unknown)");
    summary->remark = describe_suppressed(report);
    judge(report, summary, leaked, lost);
}

void leaks_add_notices(struct notices *notices, const struct selection *selection) {
    struct ending *endings = NULL;
    for (size_t i = 0; i < selection->profile->processes.count; i++) {
        const struct process *process = &selection->profile->processes.items[i];
        if (!selection->processes[i] || !losses_are_unknown(selection, process)) continue;
        if (!endings) endings = endings_by_process(selection);
        char *why = losses_why_unknown(selection->profile, process, endings[i]);
        notices_add(notices, NOTE_REMARK,
                    text_format("what %s lost is unknown: %s", process->program, why));
        free(why);
    }
    free(endings);
}
