/* feature.c: time on and off the processor, from the events CPUTIME, REALTIME and BLOCKTIME. */
#include "report/feature.h"
#include "base/text.h"
#include "features/time/findings.h"
#include "format/timers.h"

/* Less than this is too few samples to point at anything. */
enum { NOTABLE_NS = 50000000, FUNCTION_ROWS = 6, WAIT_ROWS = 4 };

/* The figure of a synthetic frame, with all beneath it. */
static int64_t total_under(const struct report *report, const struct metric *metric,
                           const char *name) {
    const struct profile *profile = report->profile;
    struct sums *own = sums_gather(report->selection, &metric, 1, BY_PATH);
    struct sums *inclusive = sums_inclusive(own, &profile->paths);
    int64_t total = 0;
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++)
        if (!path_parent(profile, path) && strcmp(path_function(profile, path)->name, name) == 0)
            total += sums_value(inclusive, path, 0);
    sums_free(inclusive);
    sums_free(own);
    return total;
}

static void time_totals(struct report *report, struct summary *summary) {
    const struct metric *cpu = report_metric(report, "cpu_time");
    if (summary_add_total(report, summary, "CPU", "cpu_time")) {
        int64_t own = total_under(report, cpu, FRAME_NAME_CAIRN);
        int64_t total = sums_total(report->selection, cpu);
        if (own && own >= total / 100)
            text_append(&summary->totals, " (%s is cairn's)", units_share(own, total).text);
    }
    summary_add_total(report, summary, "wall clock", "real_time");
    summary_add_total(report, summary, "waiting", "block_time");
}

static char *label(struct report *report, uint32_t function, const void *context) {
    (void)context;
    return function_row_label(report->profile, function);
}

static void list_functions(struct report *report, const struct metric *metric) {
    struct sites *sites = sites_new(report, metric, false);
    struct sums *functions = sites_by_function(report->profile, sites);
    summary_heading(report, "ON A PROCESSOR");
    report_listing(report, &(struct listing){"function", "functions", functions, label, NULL,
                                             .limit = FUNCTION_ROWS});
    sums_free(functions);
    sites_free(sites);
}

static void explain(struct report *report, const struct metric *metric, const char *frame,
                    const char *meaning) {
    int64_t part = metric ? total_under(report, metric, frame) : 0;
    if (!part || part < sums_total(report->selection, metric) / 20) return;
    char *text = text_format("%s is %s", frame, meaning);
    screen_wrap(&report->screen, STYLE_DIM, "", 2, text);
    free(text);
}

static void explain_own_frames(struct report *report, const struct metric *metric) {
    explain(report, metric, FRAME_NAME_CAIRN,
            "the cost of profiling; record time alone for truer figures.");
    explain(report, metric, FRAME_NAME_UNSAMPLED,
            "start-up, threads that ended before their first sample, and stretches that no "
            "sample found.");
}

static void explain_unseen_waits(struct report *report, const struct metric *metric) {
    explain(report, metric, FRAME_NAME_UNSEEN_WAIT,
            "waiting outside the C library's blocking calls: in a bare system call, as OpenMP "
            "makes, for a page from disk, or while stopped.");
}

static void running_section(struct report *report, struct summary *summary) {
    (void)summary;
    const struct metric *cpu = report_metric(report, "cpu_time");
    if (cpu && sums_total(report->selection, cpu)) list_functions(report, cpu);
    explain_own_frames(report, cpu);
}

static void elapsed_section(struct report *report, struct summary *summary) {
    (void)summary;
    const struct metric *real = report_metric(report, "real_time");
    bool has_running = report_metric(report, "cpu_time");
    bool has_waiting = report_metric(report, "block_time");
    if (has_running && has_waiting) return;
    summary_list_sites(report, "BY THE WALL CLOCK", "real_time", WAIT_ROWS);
    if (!has_running) explain_own_frames(report, real);
    if (!has_waiting) explain_unseen_waits(report, real);
}

static void waiting_section(struct report *report, struct summary *summary) {
    (void)summary;
    summary_list_sites(report, "OFF THE PROCESSOR", "block_time", WAIT_ROWS);
    explain_unseen_waits(report, report_metric(report, "block_time"));
}

const struct feature feature_time = {
    .metrics = {"cpu_time", "real_time", "block_time"},
    .findings =
        {{"HOT", findings_by_function,
          .search = {"cpu_time", NOTABLE_NS, .most = 2, .suffix = "running"}, .style = STYLE_RED,
          .subject = SUBJECT_TIME, .advise = advise_hot,
          .advice = "do less work here, or call it less often",
          .meaning = "The processor spent this time in the function, and in the C and C++ "
                     "libraries on its behalf. These are the stacks of its costliest line."},
         {"WAITING", findings_by_function,
          .search = {"block_time", NOTABLE_NS, .most = 2, .suffix = "waiting"},
          .style = STYLE_YELLOW, .subject = SUBJECT_TIME, .joined_as = "waiting", .weight = 0.125,
          .advise = advise_waiting,
          .advice = "unless this thread is idle, shorten the wait or work meanwhile",
          .meaning = "Threads were off the processor here: asleep, blocked, or ready with no core "
                     "free. An idle worker's wait is harmless."},
         {"SLOW", find_slow, .search = {"real_time", NOTABLE_NS, .most = 2, .suffix = "elapsed"},
          .style = STYLE_YELLOW, .subject = SUBJECT_TIME, .joined_as = "elapsed", .weight = 0.5,
          .advise = advise_slow, .advice = "shorten the work or the wait here",
          .meaning = "Threads spent this time here by the wall clock, running or waiting. "
                     "A run with -e CPUTIME,BLOCKTIME splits it in two."}},
    .totals = {{.run = time_totals}},
    .sections = {{running_section, .priority = PRIORITY_ASKED_FOR},
                 {elapsed_section, .priority = PRIORITY_ASKED_FOR},
                 {waiting_section, .priority = PRIORITY_ASKED_FOR}},
};
