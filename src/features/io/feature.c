/* feature.c: bytes read and written, from the event IO. */
#include "report/feature.h"

enum { NOTABLE_BYTES = 1 << 20, ROWS = 3 };

#define TRANSFER_ADVICE                                                                         \
    "This function moved the most bytes, by files, pipes and sockets alike. --metric io_count " \
    "shows how many calls that took."

static void io_totals(struct report *report, struct summary *summary) {
    summary_add_total(report, summary, "read", "read_bytes");
    summary_add_total(report, summary, "written", "written_bytes");
}

static void read_section(struct report *report, struct summary *summary) {
    (void)summary;
    summary_list_sites(report, "READ", "read_bytes", ROWS);
}

static void written_section(struct report *report, struct summary *summary) {
    (void)summary;
    summary_list_sites(report, "WRITTEN", "written_bytes", ROWS);
}

const struct feature feature_io = {
    .metrics = {"read_bytes", "written_bytes", "io_count"},
    .findings = {{"READS", findings_by_function,
                  .search = {"read_bytes", NOTABLE_BYTES, .most = 1, .suffix = "read"},
                  .style = STYLE_CYAN, .weight = 0.125,
                  .advice = "read less, or keep what is read again", .meaning = TRANSFER_ADVICE},
                 {"WRITES", findings_by_function,
                  .search = {"written_bytes", NOTABLE_BYTES, .most = 1, .suffix = "written"},
                  .style = STYLE_CYAN, .weight = 0.125, .advice = "write less",
                  .meaning = TRANSFER_ADVICE}},
    .totals = {{.run = io_totals}},
    .sections = {{read_section, .priority = PRIORITY_SPARE},
                 {written_section, .priority = PRIORITY_SPARE}},
};
