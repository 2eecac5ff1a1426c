/* text.c: a heap's totals and peak in the default report, and the views of heaps and sizes. */
#include <math.h>

#include "base/text.h"
#include "features/heap/feature.h"
#include "features/leaks/feature.h"

enum { PEAK_ROWS = 4, NAMED_HEAP_ROWS = 6, BAR_WIDTH = 24 };

/* Beside an attached heap's "not freed", which alone would make any cache look like a leak. */
static void add_older_frees(struct report *report, char **line, const struct metric *leaked) {
    const struct selection *selection = report->selection;
    int64_t freed = (int64_t)selection_statistic(selection, COUNTER_OLDER_FREED_BYTES);
    if (freed <= 0 || *selection->heap || selection_splits_processes(selection)) return;
    SELECTION_EACH_PROCESS(process, selection)
        if (!(process->record.flags & PROCESS_ATTACHED)) return;
    int64_t net = (int64_t)((uint64_t)sums_total(selection, leaked) - (uint64_t)freed);
    text_append(summary_clause(line), "older blocks freed %s (net about %s%s)",
                units_bytes(freed).text, net > 0 ? "+" : "", units_bytes(net).text);
}

static void add_peak(struct report *report, char **line) {
    const struct heap_peak *peak = heap_peak_in(report);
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
    leaks_totals(report, summary, leaked);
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
    char *heading = concat("AT THE HEAP PEAK", heap_peak_suffix(report), NULL);
    summary_heading(report, heading);
    free(heading);
    sites_list(report, sites_new(report, peak, false), PEAK_ROWS);
}

void heap_quality(struct report *report, struct summary *summary) {
    (void)summary;
    if (heap_peak_in(report)->total_error)
        summary_explain(report,
                        "with several threads, the true peak may be higher by the amount shown");
}

static const char *const columns[] = {"peak_bytes", "leaked_bytes", "alloc_count"};

/* Each heap is known by its peak_bytes metric. */
static struct ranking rank_heaps(const struct report *report, bool with_malloc) {
    struct ranking heaps = {0};
    struct selection selection = *report->selection;
    VEC_EACH(metric, report->profile->metrics) {
        selection.heap = metric->heap;
        if ((with_malloc || *metric->heap) && strcmp(metric->name, columns[0]) == 0 &&
            !(selection_marks(&selection, metric) & METRIC_UNKNOWN))
            VEC_PUSH(heaps, (struct ranked){metric->id, sums_total(&selection, metric)});
    }
    ranking_sort(&heaps);
    return heaps;
}

static void print_heaps(struct report *report, const struct ranking *heaps, size_t limit) {
    struct table table = TABLE_OF(columns[0], columns[1], columns[2], "heap, for --heap");
    struct selection selection = *report->selection;
    for (size_t i = 0; i < heaps->count && i < limit; i++) {
        selection.heap = report->profile->metrics.items[heaps->items[i].row].heap;
        for (size_t c = 0; c < COUNT_OF(columns); c++) {
            const struct metric *metric = selection_metric(&selection, columns[c]);
            table_cell(&table, metric ? screen_figure(&report->screen, metric,
                                                      sums_total(&selection, metric),
                                                      selection_marks(&selection, metric))
                                            .text
                                      : "unknown");
        }
        table_label(&table, "%s", *selection.heap ? selection.heap : "malloc");
    }
    if (heaps->count > limit) table_label(&table, "other heaps (%zu)", heaps->count - limit);
    table_print(&table, &report->screen);
}

void named_heaps_section(struct report *report, struct summary *summary) {
    (void)summary;
    if (*report->selection->heap) return;
    struct ranking heaps = rank_heaps(report, false);
    if (heaps.count) {
        summary_heading(report, "NAMED HEAPS");
        print_heaps(report, &heaps, NAMED_HEAP_ROWS);
    }
    if (heaps.count > NAMED_HEAP_ROWS) report_point_to(report, 2, "for all heaps", "--view heaps");
    VEC_FREE(heaps);
}

bool heaps_view(struct report *report, struct error *err) {
    struct ranking heaps = rank_heaps(report, true);
    if (!heaps.count)
        return error_set(err, "this run recorded no heap; record it again with -e MEMLEAK");
    print_heaps(report, &heaps, report->limit ? report->limit : SIZE_MAX);
    VEC_FREE(heaps);
    return true;
}

bool sizes_view(struct report *report, struct error *err) {
    if (!report->metric->sized)
        return error_set(err, "%s has no block sizes; choose a heap metric with --metric",
                         report->metric->name);
    struct sums *sums = report_sums(report, report->metric, BY_SIZE_CLASS);
    struct sums *overall = sums_overall(sums);
    double largest = 1;
    for (size_t size = 0; size < SIZE_CLASSES; size++)
        largest = fmax(largest, (double)sums_value(sums, size, 0));
    struct table table = {0};
    table_cell(&table, "block size");
    table_headings(&table, sums);
    table_label(&table, "histogram");
    for (size_t size = 0; size < SIZE_CLASSES; size++) {
        if (sums_is_empty(sums, size)) continue;
        bool last = size + 1 == SIZE_CLASSES;
        char *text = text_format("%s %s", last ? "over" : "up to",
                                 units_bytes(INT64_C(8) << (size - last)).text);
        table_cell(&table, text);
        *text = '\0';
        table_figures(&table, &report->screen, sums, size, overall);
        int length = (int)ceil(BAR_WIDTH * fmax(0, (double)sums_value(sums, size, 0)) / largest);
        for (int i = 0; i < length; i++)
            text_append(&text, "%s", report->screen.unicode ? "█" : "#");
        table_label(&table, "%s", text);
        free(text);
    }
    table_cell(&table, "in all");
    table_figures(&table, &report->screen, overall, 0, overall);
    table_label(&table, "%s", "");
    table_print(&table, &report->screen);
    sums_free(overall);
    sums_free(sums);
    return true;
}
