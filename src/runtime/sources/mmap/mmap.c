/* The MMAP event, which counts the program's own mappings. */
#include <string.h>

#include "runtime/sources/mmap/mappings.h"

static const struct cairn_metric metrics[] = {
    [MAPPINGS_MAPPED] = {"mapped_bytes", "address space mapped, in whole pages",
                         .unit = CAIRN_BYTES},
    [MAPPINGS_UNMAPPED] = {"unmapped_bytes", "unmapped again, under the path that mapped it",
                           .unit = CAIRN_BYTES},
    [MAPPINGS_CALLS] = {"map_count", "calls of mmap and mremap", .flags = CAIRN_COUNTS_SAMPLES},
    {"still_mapped_bytes", "mapped and not unmapped", CAIRN_BYTES,
     .formula = "mapped_bytes - unmapped_bytes"},
};

static bool claim(const char *event, const char *period) {
    return strcmp(event, "MMAP") == 0 && !period[0];
}

static void process_start(bool forked) {
    (void)forked;
    mappings_start();
    mappings_count_in(cairn_declare("MMAP", metrics, COUNT_OF(metrics)));
}

const struct cairn_source mmap_source = {
    .version = CAIRN_SOURCE_VERSION,
    .flags = CAIRN_SOURCE_EARLY,
    .claim = claim,
    .process_start = process_start,
};
