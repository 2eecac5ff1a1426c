/* named_heaps.c: the program's own heaps beside malloc's, in the default report and as a view. */
#include "base/text.h"
#include "features/timeline/over_time.h"

enum { SECTION_ROWS = 6 };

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
    if (heaps->count > limit)
        table_label(&table, "other heaps (%zu); see --view heaps", heaps->count - limit);
    table_print(&table, &report->screen);
}

void named_heaps_section(struct report *report, struct summary *summary) {
    (void)summary;
    if (*report->selection->heap) return;
    struct ranking heaps = rank_heaps(report, false);
    if (heaps.count) {
        summary_heading(report, "NAMED HEAPS");
        print_heaps(report, &heaps, SECTION_ROWS);
    }
    VEC_FREE(heaps);
}

static bool print_view(struct report *report, struct error *err) {
    struct ranking heaps = rank_heaps(report, true);
    if (!heaps.count)
        return error_set(err, "this run recorded no heap; record it again with -e MEMLEAK");
    print_heaps(report, &heaps, report->limit ? report->limit : SIZE_MAX);
    VEC_FREE(heaps);
    return true;
}

const struct view view_heaps = {"heaps", "malloc's heap, and the program's pools and arenas", false,
                                print_view};
