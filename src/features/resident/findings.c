/* findings.c: what the default report says of memory beyond the heap that cairn sees. */
#include "features/resident/outside_text.h"

#include "base/text.h"
#include "base/units.h"
#include "report/findings.h"
#include "report/json.h"

extern const struct finding_kind finding_outside;

static const struct {
    const char *key, *place, *next_step;
} parts[OUTSIDE_PARTS] = {
    [OUTSIDE_MAPPINGS] = {"mappings", "memory that the program mapped itself",
                          "-e MEMCENTRIC or -e MMAP names who mapped it; cairn.h describes a pool"},
    [OUTSIDE_STATIC] = {"static", "static data", "-e MEMCENTRIC names who first touched it"},
    [OUTSIDE_STACKS] = {"stacks", "threads' stacks", "-e MEMCENTRIC names who first touched it"},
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
    const struct outside *outside = report_outside(report);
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

static void find_outside(struct report *report, struct findings *findings) {
    const struct outside *outside = report_outside(report);
    if (!outside->process) return;
    struct finding finding = {.kind = &finding_outside,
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

const struct finding_kind finding_outside = {
    "OUTSIDE",
    "Most of this process's anonymous memory did not come from malloc, so the heap's figures leave "
    "it out and a leak in it is not found. Pools, allocators over mmap and the heaps of Go, Java "
    "and Python are like this. Run with -e MEMCENTRIC or -e MMAP to see who mapped it, describe a "
    "pool's blocks with cairn.h, or switch the program to malloc. --view resident has all parts.",
    STYLE_YELLOW, find_outside};

void outside_json(struct report *report, json_t *root) {
    static const char *const moments[] = {"end", "peak", "midway"};
    const struct outside *outside = report_outside(report);
    json_object_set_new(
        root, "outside",
        !outside->process
            ? json_null()
            : json_pack("{sI sI sb ss ss sI sI}", "bytes", (json_int_t)outside->bytes,
                        "anonymous_bytes", (json_int_t)outside->anonymous, "lower_bound",
                        outside->is_lower_bound, "part", parts[outside->part].key, "moment",
                        moments[outside->moment], "pid", (json_int_t)outside->process->record.pid,
                        "processes", (json_int_t)outside->processes));
}
