/* feature.h: what malloc's heap and the program's named heaps held, from the event MEMLEAK: totals,
 * the peak and block sizes. What was never freed is in leaks/. */
#pragma once
#include "features/heap/peak.h"
#include "report/feature.h"

enum { NOTABLE_PEAK = 1 << 20 };

const struct heap_peak *heap_peak_in(struct report *report);
/* What to add to a title or a figure of peak_bytes: ", summed over processes", or "". */
const char *heap_peak_suffix(struct report *report);

view_printer heaps_view, sizes_view;
summary_section heap_totals, heap_peak_section, named_heaps_section, heap_quality;
json_writer peak_error_json, largest_peak_json;
page_writer heap_peaks_page;
finder find_peak;
finding_adviser advise_peak;
