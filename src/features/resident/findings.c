/* findings.c: OUTSIDE, and its clause in the totals: memory beyond the heap that cairn sees. */
#include "base/text.h"
#include "features/resident/feature.h"
#include "model/command_line.h"
#include "report/advice.h"

static const struct {
    const char *place, *advice;
} parts[OUTSIDE_PARTS] = {
    [OUTSIDE_MAPPINGS] =
        {"memory that the program mapped itself",
         "unmap what is no longer needed; if it is a pool, describe it with cairn.h"},
    [OUTSIDE_STATIC] = {"static data",
                        "make the large static arrays smaller, or allocate them when needed"},
    [OUTSIDE_STACKS] = {"threads' stacks", "use fewer threads, or smaller local arrays"},
};

static char *amount_of(const struct outside *outside) {
    return text_format("%s%s", outside->is_lower_bound ? "at least " : "",
                       units_bytes(outside->bytes).text);
}

static void add_process(char **text, const struct report *report, const struct outside *outside) {
    if (report->profile->processes.count < 2) return;
    char *name = process_name(outside->process);
    text_append(text, " in %s", name);
    if (outside->processes > 1)
        text_append(text, ", the most of %s", units_exact((int64_t)outside->processes).text);
    free(name);
}

void outside_totals(struct report *report, struct summary *summary) {
    const struct outside *outside = outside_in(report);
    if (!outside->process) return;
    char *amount = amount_of(outside);
    text_append(summary_clause(&summary->totals), "outside the heap %s (%s of anonymous memory",
                amount, units_share(outside->bytes, outside->anonymous).text);
    add_process(&summary->totals, report, outside);
    text_append(&summary->totals, ")");
    summary->all_clear = NULL;
    summary->caveat = "Most of the anonymous memory lies outside the heap, and was not checked.";
    free(amount);
}

/* With MEMCENTRIC, the place that mapped most of it. */
static void find_mapper(struct report *report, struct findings *findings,
                        const struct outside *outside, struct finding *finding) {
    const struct metric *metric =
        report_metric(report, outside->moment == OUTSIDE_AT_END ? "mapped_resident_bytes"
                                                                : "mapped_resident_peak_bytes");
    if (!metric || outside->part != OUTSIDE_MAPPINGS) return;
    struct sites *sites = sites_new(report, metric, false);
    VEC_PUSH(findings->owned, sites);
    struct ranking ranking = sums_rank(sites->by_frame);
    if (ranking.count && ranking.items[0].value >= outside->bytes / 4) {
        finding->sites = sites;
        finding->frame = ranking.items[0].row;
    }
    VEC_FREE(ranking);
}

/* A command for this profile if it can tell, and otherwise the event that could. */
static char *how_to_find_place(const struct report *report, const struct outside *outside) {
    const struct selection *selection = report->selection;
    bool is_mapped = outside->part == OUTSIDE_MAPPINGS;
    const char *options = NULL;
    if (report_metric(report, "page_faults"))
        options = profile_is_merged(report->profile) ? "--metric page_faults" : "--view touch";
    if (is_mapped && report_metric(report, "mapped_bytes")) options = "--metric mapped_bytes";
    if (options) {
        char *command = selection_command(selection, options);
        return reconcat(command, "to see who uses it: ", command, NULL);
    }
    if (selection_metric(selection, "page_faults")) return NULL;
    return xstrdup(is_mapped ? "a run with -e MEMCENTRIC or -e MMAP names who mapped it"
                             : "a run with -e MEMCENTRIC names who first touched it");
}

void find_outside(struct report *report, struct findings *findings,
                  const struct finding_kind *kind) {
    const struct outside *outside = outside_in(report);
    if (!outside->process) return;
    struct finding finding = {.kind = kind,
                              .function = "<outside the heap>",
                              .text = amount_of(outside),
                              .metric = "outside_bytes",
                              .value = outside->bytes};
    text_append(&finding.text, " outside the heap at %s",
                outside->moment == OUTSIDE_AT_END    ? "the end"
                : outside->moment == OUTSIDE_AT_PEAK ? "the peak"
                                                     : units_duration(outside->time_ns).text);
    find_mapper(report, findings, outside, &finding);
    if (!finding.sites) {
        finding.place = xstrdup(parts[outside->part].place);
        add_process(&finding.place, report, outside);
    }
    finding.advice = xstrdup(parts[outside->part].advice);
    if (!finding.sites) finding.next_step = how_to_find_place(report, outside);
    if (resident_sum(report->selection, NULL).peak.known)
        advice_point_to(report, &finding, "For all resident memory", "--view resident");
    VEC_PUSH(findings->list, finding);
}
