#include "report/summary/costs.h"

#include "base/text.h"
#include "base/units.h"

enum { SMALLEST_SHARE = 10 }; /* a finding has at least one part in so many */

struct sites *costs_sites(struct report *report, const struct metric *metric) {
    return sites_folded(report, metric, report_library_folding(report), false);
}

static struct sums *by_function(const struct profile *profile, const struct sums *by_frame) {
    struct sums *sums = sums_like(by_frame, profile->functions.count);
    for (uint32_t frame = 1; frame < profile->frames.count; frame++)
        sums_add(sums, profile->frames.items[frame].function, by_frame, frame);
    return sums;
}

static uint32_t costliest_frame(const struct profile *profile, const struct sums *by_frame,
                                uint32_t function) {
    uint32_t best = 0;
    for (uint32_t frame = 1; frame < profile->frames.count; frame++)
        if (profile->frames.items[frame].function == function &&
            (!best || sums_value(by_frame, frame, 0) > sums_value(by_frame, best, 0)))
            best = frame;
    return best;
}

void costs_search(struct report *report, struct findings *findings,
                  const struct cost_search *search) {
    const struct profile *profile = report->profile;
    const struct metric *metric = report_metric(report, search->metric);
    int64_t total = metric ? sums_total(report->selection, metric) : 0;
    if (total < search->at_least) return;
    struct sites *sites = costs_sites(report, metric);
    VEC_PUSH(findings->owned, sites);
    struct sums *functions = by_function(profile, sites->by_frame);
    struct ranking ranking = sums_rank(functions);
    size_t found = 0;
    VEC_EACH(function, ranking) {
        if (profile->functions.items[function->row].kind == FRAME_SYNTHETIC) continue;
        if (function->value < search->at_least || function->value < total / SMALLEST_SHARE ||
            found++ == search->most)
            break;
        uint32_t frame = costliest_frame(profile, sites->by_frame, function->row);
        int64_t on_line = sums_value(sites->by_frame, frame, 0);
        char *text = text_format("%s %s (%s)",
                                 screen_cell(&report->screen, functions, function->row, 0).text,
                                 search->noun, units_share(function->value, total).text);
        if (on_line < function->value - function->value / 20)
            text_append(&text, ", %s here",
                        screen_cell(&report->screen, sites->by_frame, frame, 0).text);
        VEC_PUSH(
            findings->list,
            (struct finding){.kind = search->kind, .sites = sites, .frame = frame, .text = text});
    }
    VEC_FREE(ranking);
    sums_free(functions);
}

void costs_list(struct report *report, const char *heading, const char *name, size_t limit) {
    const struct metric *metric = report_metric(report, name);
    if (!metric || !sums_total(report->selection, metric)) return;
    summary_heading(report, heading);
    struct sites *sites = costs_sites(report, metric);
    report_listing(report, &(struct listing){"call path", "places", sites->by_frame, sites_chain,
                                             sites, limit, NULL});
    sites_free(sites);
}

bool costs_total(struct report *report, struct summary *summary, const char *label,
                 const char *name) {
    const struct metric *metric = report_metric(report, name);
    if (!metric) return false;
    summary_covers(summary, metric->event);
    text_append(summary_clause(&summary->totals), "%s %s", label,
                summary_total(report, metric).text);
    return true;
}
