#include "features/resident/feature.h"

static void *compute_outside(const struct selection *selection) {
    struct outside outside = outside_find(selection);
    return xmemdup(&outside, sizeof outside, sizeof outside);
}

const struct outside *outside_in(struct report *report) {
    return report_cached(report, compute_outside);
}

const struct feature feature_resident = {
    .metrics = {"pinned_bytes", "pinned_count", "pinning_bytes", "trimmable_bytes",
                "mapped_resident_bytes", "mapped_resident_peak_bytes"},
    .views = {{"resident", "where the resident memory went", .run = resident_view}},
    .findings =
        {{"OUTSIDE", find_outside, .style = STYLE_YELLOW, .rank = RANK_SECOND, .weight = 2,
          .meaning =
              "Most of this process's anonymous memory did not come from malloc, so the heap's "
              "figures leave it out and a leak in it is not found. Pools, allocators over mmap and "
              "the heaps of Go, Java and Python are like this. To have it counted, describe a "
              "pool's blocks with cairn.h, or switch the program to malloc."}},
    .verdicts = {{.run = outside_totals}},
    .sections = {{resident_section, PRIORITY_ALERT, RANK_FIRST}},
    .json = {{"resident", .run = resident_json}, {"outside", .run = outside_json}},
    .page = {{"resident", .run = resident_page}},
    .heap_page = {{"outside", .run = outside_page}},
};
