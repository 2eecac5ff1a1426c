#include "features/heap/feature.h"

#include "model/peaks.h"

static void *compute_peak(const struct selection *selection) {
    struct heap_peak peak = heap_peak_of(selection);
    return xmemdup(&peak, sizeof peak, sizeof peak);
}

const struct heap_peak *heap_peak_in(struct report *report) {
    return report_cached(report, compute_peak);
}

const char *heap_peak_suffix(struct report *report) {
    return heap_peak_in(report)->totals_are_sums ? ", summed over processes" : "";
}

static const char *title_suffix(struct report *report, const struct metric *metric) {
    return metric_is_peak(metric) ? heap_peak_suffix(report) : "";
}

const struct feature feature_heap = {
    .metrics = {"alloc_bytes", "alloc_count", "freed_bytes", "freed_count", "leaked_bytes",
                "leaked_count", "peak_bytes", "peak_count", "temp_count"},
    .views = {{"heaps", "malloc's heap, and the program's pools and arenas", .run = heaps_view},
              {"sizes", "a histogram of block sizes", sizes_view, .uses_metric = true}},
    .findings = {{"PEAK", find_peak, .search = {"peak_bytes", NOTABLE_PEAK, .most = 1},
                  .style = STYLE_YELLOW, .rank = RANK_THIRD, .subject = SUBJECT_MEMORY,
                  .joined_as = "at the peak", .advise = advise_peak,
                  .advice = "hold less at once, or free it sooner",
                  .meaning = "This place held the most when the heap was largest. Shrinking these "
                             "blocks, or freeing them sooner, lowers the peak."}},
    .verdicts = {{.run = heap_totals}},
    .sections = {{heap_peak_section, PRIORITY_USUAL, RANK_FIRST},
                 {named_heaps_section, .priority = PRIORITY_ALERT}},
    .quality = {{.run = heap_quality}},
    .json = {{"peak_error", peak_error_json, RANK_FIRST},
             {"largest_peak", largest_peak_json, RANK_LAST}},
    .heap_page = {{"peaks", .run = heap_peaks_page}},
    .title_suffix = title_suffix,
};
