/* page.c: the heap's peak, for the page. */
#include "features/heap/feature.h"

struct json *heap_peak_page(struct page *page, struct report *report) {
    (void)page;
    const struct heap_peak *peak = heap_peak_in(report);
    if (!peak->metric) return json_null();
    char *name = peak->process && peak->totals_are_sums ? process_name(peak->process) : NULL;
    return JSON_OBJECT(
        {"bytes", json_integer(peak->bytes)}, {"marks", json_integer(peak->marks)},
        {"margin", json_integer(peak->margin)}, {"time", json_integer(peak->time_ns)},
        {"error", json_integer(peak->error)}, {"processes", json_integer(peak->processes)},
        {"summed", json_bool(peak->totals_are_sums)}, {"largest", json_take_text(name)});
}
