/* finders.c: the ready-made searches for findings, by site and by function. */
#include "base/text.h"
#include "report/feature.h"

enum { SMALLEST_SHARE = 10 }; /* a function needs at least one part in so many */

void findings_by_site(struct report *report, struct findings *findings,
                      const struct finding_kind *kind) {
    const struct finding_search *search = &kind->search;
    const struct metric *metric = report_metric(report, search->metric);
    if (!metric || sums_total(report->selection, metric) < search->at_least) return;
    struct sites *sites = sites_new(report, metric, search->own_only);
    VEC_PUSH(findings->owned, sites);
    const struct sums *sums = sites->by_frame;
    struct sums *overall = sums_overall(sums);
    struct ranking ranking = sums_rank(sums);
    for (size_t i = 0; i < ranking.count && i < search->most; i++) {
        struct ranked site = ranking.items[i];
        if (site.value < search->at_least || (i && site.value < sums_value(overall, 0, 0) / 20))
            break;
        char *text = xstrdup(summary_with_margin(report, metric, site.value).text);
        if (sums_columns(sums) > 1)
            text_append(&text, " in %s block%s",
                        screen_cell(&report->screen, sums, site.row, 1).text,
                        units_plural(sums_value(sums, site.row, 1)));
        if (search->suffix) text_append(&text, " %s", search->suffix);
        VEC_PUSH(findings->list,
                 (struct finding){.kind = kind, .sites = sites, .frame = site.row, .text = text});
    }
    VEC_FREE(ranking);
    sums_free(overall);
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

void findings_by_function(struct report *report, struct findings *findings,
                          const struct finding_kind *kind) {
    const struct finding_search *search = &kind->search;
    const struct profile *profile = report->profile;
    const struct metric *metric = report_metric(report, search->metric);
    int64_t total = metric ? sums_total(report->selection, metric) : 0;
    if (!metric || total < search->at_least) return;
    struct sites *sites = sites_folded(report, metric, report_library_folding(report), false);
    VEC_PUSH(findings->owned, sites);
    struct sums *functions = sites_by_function(profile, sites);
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
                                 search->suffix, units_share(function->value, total).text);
        if (on_line < function->value - function->value / 20)
            text_append(&text, ", %s here",
                        screen_cell(&report->screen, sites->by_frame, frame, 0).text);
        VEC_PUSH(findings->list,
                 (struct finding){.kind = kind,
                                  .sites = sites,
                                  .frame = frame,
                                  .text = text,
                                  .stake = stake_of(metric->unit, function->value)});
    }
    VEC_FREE(ranking);
    sums_free(functions);
}
