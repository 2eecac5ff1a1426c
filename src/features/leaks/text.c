/* text.c: what the default report says of memory that was not freed. */
#include "features/leaks/suppressed_text.h"

#include "base/text.h"
#include "base/units.h"
#include "features/leaks/suppress.h"
#include "report/findings.h"
#include "report/summary/summary.h"

enum { NOTABLE_REACHABLE = 1 << 20 };

extern const struct finding_kind finding_not_freed, finding_reachable;

/* Only of the processes that have no verdict. */
static void find_not_freed(struct report *report, struct findings *findings) {
    const struct selection *whole = report->selection;
    const struct metric *lost = selection_metric(whole, "lost_bytes");
    size_t count = report->profile->processes.count;
    struct selection part = *whole;
    part.processes = xmemdup(whole->processes, count, count);
    for (size_t i = 0; lost && i < count; i++) {
        const struct process *process = &report->profile->processes.items[i];
        part.processes[i] &=
            process->record.end != END_EXEC && process_marks(process, lost) & METRIC_UNKNOWN;
    }
    report->selection = &part;
    findings_search(report, findings,
                    &(struct finding_search){&finding_not_freed, "leaked_bytes", 1, 3, true, ""});
    report->selection = whole;
    free(part.processes);
}

static void find_reachable(struct report *report, struct findings *findings) {
    findings_search(report, findings,
                    &(struct finding_search){&finding_reachable, "reachable_bytes",
                                             NOTABLE_REACHABLE, 1, true, ""});
}

const struct finding_kind finding_not_freed = {
    "NOT FREED",
    "These blocks were still allocated when the profile ended, and no scan could tell whether they "
    "are lost. That is a leak if the amount grows with the work done; a cache that is left to the "
    "kernel is harmless.",
    STYLE_RED, find_not_freed};
const struct finding_kind finding_reachable = {
    "REACHABLE",
    "These blocks were not freed, but the program still had pointers to them. That is harmless "
    "unless the amount grows with the work done.",
    STYLE_PLAIN, find_reachable};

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

char *lost_suppressed_text(const struct selection *selection) {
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
    if (has_rest && !lost)
        summary->all_clear =
            summary->suppressed
                ? "All that is not freed is suppressed, or the C library's own."
                : "All that is not freed is the C library's own, such as its stream buffers.";
    else if (summary->suppressed)
        summary->all_clear = "Nothing is lost but what is suppressed.";
    else
        summary->all_clear = has_rest ? "Nothing is lost." : "Every byte was freed.";
}

void lost_totals(struct report *report, struct summary *summary, const struct metric *leaked) {
    const struct metric *lost = report_metric(report, "lost_bytes");
    char **line = &summary->totals;
    if (lost) text_append(summary_clause(line), "lost %s", summary_total(report, lost).text);
    text_append(summary_clause(line), "not freed %s", summary_total(report, leaked).text);
    if (!lost && selection_metric(report->selection, "lost_bytes"))
        text_append(line, " (lost or reachable: unknown)");
    summary->suppressed = describe_suppressed(report);
    judge(report, summary, leaked, lost);
}
