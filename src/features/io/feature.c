/* feature.c: bytes read and written, from the event IO. */
#include "report/feature.h"
#include "base/text.h"
#include "report/advice.h"

enum { NOTABLE_BYTES = 1 << 20, ROWS = 3, MANY_CALLS = 1000, SMALL_TRANSFER = 1024 };

#define TRANSFER_MEANING "This function moved the most bytes, by files, pipes and sockets alike."

/* With many calls of few bytes, the calls cost more than the bytes do. */
static void advise_transfer(struct report *report, struct finding *finding, const char *verb,
                            const char *rust_buffer) {
    const struct metric *metric = report_metric(report, "io_count");
    if (!metric) return;
    advice_point_to(report, finding, "For the number of calls", "--metric io_count");
    int64_t *by_path = sums_by_path(report->selection, metric);
    struct ranking paths = sites_paths(report, finding->sites, finding->frame);
    int64_t calls = 0;
    VEC_EACH(path, paths) calls += by_path[path->row];
    VEC_FREE(paths);
    free(by_path);
    if (calls < MANY_CALLS || finding->value / calls >= SMALL_TRANSFER) return;
    finding->advice =
        text_format("%s more than %s a call", verb, units_bytes(finding->value / calls).text);
    if (finding_language(report, finding) == LANGUAGE_RUST)
        text_append(&finding->advice, ", as with a %s", rust_buffer);
    else
        text_append(&finding->advice, ", through a buffer");
}

static void advise_reads(struct report *report, struct finding *finding) {
    advise_transfer(report, finding, "read", "BufReader");
}

static void advise_writes(struct report *report, struct finding *finding) {
    advise_transfer(report, finding, "write", "BufWriter");
}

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
                  .style = STYLE_CYAN, .weight = 0.125, .advise = advise_reads,
                  .advice = "read less, or keep what is read again", .meaning = TRANSFER_MEANING},
                 {"WRITES", findings_by_function,
                  .search = {"written_bytes", NOTABLE_BYTES, .most = 1, .suffix = "written"},
                  .style = STYLE_CYAN, .weight = 0.125, .advise = advise_writes,
                  .advice = "write less, or in a more compact form", .meaning = TRANSFER_MEANING}},
    .totals = {{.run = io_totals}},
    .sections = {{read_section, .priority = PRIORITY_SPARE},
                 {written_section, .priority = PRIORITY_SPARE}},
};
