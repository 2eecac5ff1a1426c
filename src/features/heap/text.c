/* text.c: what the default report says of a heap: its totals, findings and peak. */
#include "base/text.h"
#include "base/units.h"
#include "report/findings.h"
#include "report/summary/summary.h"

enum { NOTABLE_PEAK = 1 << 20, NOTABLE_CHURN = 1000, PEAK_ROWS = 4 };

extern const struct finding_kind finding_peak, finding_churn;

static void find_peak(struct report *report, struct findings *findings) {
    size_t first = findings->list.count;
    findings_search(
        report, findings,
        &(struct finding_search){&finding_peak, "peak_bytes", NOTABLE_PEAK, 1, false, ""});
    if (findings->list.count > first)
        text_append(&findings->list.items[first].text, "%s", report_peak_suffix(report));
}

static void find_churn(struct report *report, struct findings *findings) {
    findings_search(report, findings,
                    &(struct finding_search){&finding_churn, "temp_count", NOTABLE_CHURN, 2, false,
                                             " blocks freed at once"});
}

const struct finding_kind finding_peak = {
    "PEAK",
    "This place held the most when the heap was largest. Shrinking these blocks, or freeing them "
    "sooner, lowers the peak.",
    STYLE_YELLOW, find_peak};
const struct finding_kind finding_churn = {
    "CHURN",
    "Each block was freed before its thread allocated again. A buffer that is reused, or one on "
    "the stack, would save these calls.",
    STYLE_CYAN, find_churn};

/* Beside an attached heap's "not freed", which alone would make any cache look like a leak. */
static void add_older_frees(struct report *report, char **line, const struct metric *leaked) {
    const struct selection *selection = report->selection;
    int64_t freed = (int64_t)selection_statistic(selection, COUNTER_OLDER_FREED_BYTES);
    if (freed <= 0 || *selection->heap || selection_splits_processes(selection)) return;
    for (size_t i = 0; i < report->profile->processes.count; i++)
        if (selection->processes[i] &&
            !(report->profile->processes.items[i].record.flags & PROCESS_ATTACHED))
            return;
    int64_t net = (int64_t)((uint64_t)sums_total(selection, leaked) - (uint64_t)freed);
    text_append(summary_clause(line), "older blocks freed %s (net about %s%s)",
                units_bytes(freed).text, net > 0 ? "+" : "", units_bytes(net).text);
}

static void add_peak(struct report *report, char **line) {
    const struct heap_peak *peak = report_peak(report);
    struct figure figure = screen_figure(&report->screen, peak->metric, peak->bytes, peak->marks);
    bool is_part = selection_splits_processes(report->selection);
    text_append(line, "%s %s", is_part ? "held" : "heap peak", figure.text);
    if (peak->margin) text_append(line, " +/- %s", units_bytes(peak->margin).text);
    if (is_part) text_append(line, " of the heap peak");
    if (peak->error) text_append(line, " (+%s at most)", units_bytes(peak->error).text);
    if (peak->is_sum) text_append(line, " (summed over processes)");
    if (!peak->process) return;
    text_append(line, " at %s", units_duration(peak->time_ns).text);
    if (!peak->totals_are_sums) return;
    char *name = process_name(peak->process);
    text_append(line, " (largest process: %s)", name);
    free(name);
}

void heap_totals(struct report *report, struct summary *summary) {
    const struct metric *peak = report_metric(report, "peak_bytes");
    const struct metric *leaked = report_metric(report, "leaked_bytes");
    const struct metric *count = report_metric(report, "alloc_count");
    if (!peak || !leaked || !count) return;
    summary_covers(summary, peak->event);
    char **line = summary_clause(&summary->totals);
    add_peak(report, line);
    lost_totals(report, summary, leaked);
    add_older_frees(report, line, leaked);
    int64_t allocations = sums_total(report->selection, count);
    text_append(summary_clause(line), "%s allocation%s%s", summary_total(report, count).text,
                units_plural(allocations),
                selection_marks(report->selection, count) ? "" : " (exact)");
    if (!allocations) summary->all_clear = NULL;
}

void heap_peak_section(struct report *report, struct summary *summary) {
    const struct metric *peak = report_metric(report, "peak_bytes");
    int64_t total = peak ? sums_total(report->selection, peak) : 0;
    if (!total || (!summary->finding_count && total < NOTABLE_PEAK / 4)) return;
    char *heading = concat("AT THE HEAP PEAK", report_peak_suffix(report), NULL);
    summary_heading(report, heading);
    free(heading);
    sites_list(report, peak, PEAK_ROWS);
}
