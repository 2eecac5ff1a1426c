/* page.c: the heap's peak, for each set of processes that the page can be filtered to. */
#include "base/text.h"
#include "features/heap/feature.h"
#include "report/html/process_sets.h"

/* "at 1.5 s, +96 KiB at most; largest process: solver, rank 3", or NULL. */
static char *remark_on(const struct heap_peak *peak) {
    if (!peak->process) return NULL;
    char *text = text_format("at %s", units_duration(peak->time_ns).text);
    if (peak->error) text_append(&text, ", +%s at most", units_bytes(peak->error).text);
    if (!peak->totals_are_sums) return text;
    char *name = process_name(peak->process);
    text_append(&text, "; largest process: %s", name);
    free(name);
    return text;
}

static struct json *describe(struct page *page, struct report *report,
                             const struct process_set *set) {
    (void)page;
    if (set->larger >= SETS_WITH_TOTALS) return NULL;
    struct heap_peak peak = heap_peak_of(report->selection);
    if (!peak.metric) return NULL;
    return JSON_OBJECT({"bytes", json_integer(peak.bytes)}, {"marks", json_integer(peak.marks)},
                       {"margin", json_integer(peak.margin)},
                       {"summed", json_bool(peak.totals_are_sums)},
                       {"remark", json_take_text(remark_on(&peak))});
}

struct json *heap_peaks_page(struct page *page, struct report *report) {
    return page_by_process_set(page, report, describe, NULL);
}
