/* page.c: the heap's peak, for the page. */
#include "features/heap/feature.h"

json_t *heap_peak_page(struct page *page, struct report *report) {
    (void)page;
    const struct heap_peak *peak = heap_peak_in(report);
    if (!peak->metric) return json_null();
    char *name = peak->process && peak->totals_are_sums ? process_name(peak->process) : NULL;
    json_t *entry = json_pack("{sI sI sI sI sI sI sb so}", "bytes", (json_int_t)peak->bytes,
                              "marks", (json_int_t)peak->marks, "margin", (json_int_t)peak->margin,
                              "time", (json_int_t)peak->time_ns, "error", (json_int_t)peak->error,
                              "processes", (json_int_t)peak->processes, "summed",
                              peak->totals_are_sums, "largest", json_text(name));
    free(name);
    return entry;
}
