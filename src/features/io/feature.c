/* feature.c: what the default report says of IO and MMAP. */
#include "report/summary/costs.h"

enum { NOTABLE_BYTES = 1 << 20, NOTABLE_MAPPINGS = 10000, ROWS = 3 };

extern const struct finding_kind finding_reads, finding_writes, finding_mapped, finding_remaps;

static void find_reads(struct report *report, struct findings *findings) {
    costs_search(report, findings,
                 &(struct cost_search){&finding_reads, "read_bytes", NOTABLE_BYTES, 1, "read"});
}

static void find_writes(struct report *report, struct findings *findings) {
    costs_search(
        report, findings,
        &(struct cost_search){&finding_writes, "written_bytes", NOTABLE_BYTES, 1, "written"});
}

static void find_mapped(struct report *report, struct findings *findings) {
    costs_search(report, findings,
                 &(struct cost_search){&finding_mapped, "still_mapped_bytes", NOTABLE_BYTES, 2,
                                       "not unmapped"});
}

static void find_remaps(struct report *report, struct findings *findings) {
    costs_search(
        report, findings,
        &(struct cost_search){&finding_remaps, "map_count", NOTABLE_MAPPINGS, 1, "mappings made"});
}

#define TRANSFER_ADVICE                                                                         \
    "This function moved the most bytes, by files, pipes and sockets alike. --metric io_count " \
    "shows how many calls that took."

const struct finding_kind finding_reads = {"READS", TRANSFER_ADVICE, STYLE_CYAN, find_reads};
const struct finding_kind finding_writes = {"WRITES", TRANSFER_ADVICE, STYLE_CYAN, find_writes};
const struct finding_kind finding_mapped = {
    "MAPPED",
    "This address space was still mapped when the profile ended. It is no part of the heap, and "
    "only the pages that were touched use memory; MEMCENTRIC counts those.",
    STYLE_YELLOW, find_mapped};
const struct finding_kind finding_remaps = {
    "MAP CHURN",
    "Each mapping costs a system call, and a fault for every page that is touched. Keeping the "
    "memory and using it again would save both.",
    STYLE_CYAN, find_remaps};

void traffic_totals(struct report *report, struct summary *summary) {
    costs_total(report, summary, "read", "read_bytes");
    costs_total(report, summary, "written", "written_bytes");
    costs_total(report, summary, "mapped", "mapped_bytes");
    costs_total(report, summary, "still mapped", "still_mapped_bytes");
}

void read_section(struct report *report, struct summary *summary) {
    (void)summary;
    costs_list(report, "READ", "read_bytes", ROWS);
}

void written_section(struct report *report, struct summary *summary) {
    (void)summary;
    costs_list(report, "WRITTEN", "written_bytes", ROWS);
}

void mapped_section(struct report *report, struct summary *summary) {
    (void)summary;
    costs_list(report, "MAPPED", "mapped_bytes", ROWS);
}
