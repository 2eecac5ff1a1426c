/* feature.c: the program's own memory mappings, from the event MMAP. */
#include "report/feature.h"

enum { NOTABLE_BYTES = 1 << 20, NOTABLE_MAPPINGS = 10000, ROWS = 3 };

static void mmap_totals(struct report *report, struct summary *summary) {
    summary_add_total(report, summary, "mapped", "mapped_bytes");
    summary_add_total(report, summary, "still mapped", "still_mapped_bytes");
}

static void mapped_section(struct report *report, struct summary *summary) {
    (void)summary;
    summary_list_sites(report, "MAPPED", "mapped_bytes", ROWS);
}

const struct feature feature_mmap = {
    .metrics = {"mapped_bytes", "unmapped_bytes", "still_mapped_bytes", "map_count"},
    .findings =
        {{"MAPPED", findings_by_function,
          .search = {"still_mapped_bytes", NOTABLE_BYTES, .most = 2, .suffix = "not unmapped"},
          .style = STYLE_YELLOW, .weight = 0.25,
          .advice = "unless it is needed to the end, munmap it after its last use",
          .meaning =
              "This address space was still mapped when the profile ended. It is no part of the "
              "heap, and only the pages that were touched use memory; a run with -e MEMCENTRIC "
              "counts those."},
         {"MAP CHURN", findings_by_function,
          .search = {"map_count", NOTABLE_MAPPINGS, .most = 1, .suffix = "mappings made"},
          .style = STYLE_CYAN, .weight = 32,
          .advice = "keep one mapping and use it again, or map larger pieces",
          .meaning =
              "Each mapping costs a system call, and a fault for every page that is touched. "
              "Keeping the memory and using it again would save both."}},
    .totals = {{.run = mmap_totals}},
    .sections = {{mapped_section, .priority = PRIORITY_SPARE}},
};
