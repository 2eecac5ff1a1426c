/* findings.c: OUTSIDE, and its clause in the totals: memory beyond the heap that cairn sees. */
#include "base/text.h"
#include "features/resident/feature.h"

static const struct {
    const char *place, *next_step;
} parts[OUTSIDE_PARTS] = {
    [OUTSIDE_MAPPINGS] = {"memory that the program mapped itself",
                          "-e MEMCENTRIC or -e MMAP names who mapped it; cairn.h describes a pool"},
    [OUTSIDE_STATIC] = {"static data", "-e MEMCENTRIC names who first touched it"},
    [OUTSIDE_STACKS] = {"threads' stacks", "-e MEMCENTRIC names who first touched it"},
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
    bool has_looked = selection_metric(report->selection, "mapped_resident_bytes");
    finding.next_step = finding.sites ? "if this is a pool, cairn.h describes its blocks to cairn"
                        : has_looked  ? "--view touch names who first touched it"
                                      : parts[outside->part].next_step;
    VEC_PUSH(findings->list, finding);
}
