/* churn.c: the CHURN finding: the places with the most short-lived blocks. Those that a larger one
 * replaced are left to REGROW. */
#include "base/text.h"
#include "features/churn/churn_advice.h"
#include "features/churn/feature.h"
#include "report/advice.h"

enum { NOTABLE_CHURN = 1000, MAX_FINDINGS = 2, SMALLEST_SHARE = 20 };

/* A path that had no block timed has only an estimate of how many of its own it replaced. */
static int64_t *count_ended(const struct churn *churn) {
    const struct allocations *allocations = &churn->allocations;
    struct report *report = allocations->report;
    size_t count = allocations->profile->paths.nodes.count;
    int64_t *figures = sums_by_path(
        report->selection, churn->has_lifetimes ? report_metric(report, "regrown_count") : NULL);
    VEC_EACH(row, allocations->lifetimes) figures[row->path] = 0;
    VEC_EACH(row, allocations->lifetimes)
        if (row->lifetime < SHORT_LIFETIME_CLASSES && churn->has_lifetimes &&
            allocations_were_outgrown(allocations, row))
            figures[row->path] += row->count;
    for (size_t path = 0; path < count; path++)
        figures[path] =
            figures[path] < churn->short_lived[path] ? churn->short_lived[path] - figures[path] : 0;
    return figures;
}

/* The last thousand blocks of any structure that is freed whole are short-lived by definition. So
 * only those count that come after a path's first set, and none of a path whose sets are much
 * larger than that. */
static void discount_last_blocks(struct churn *churn) {
    enum { LARGE_SET = 100, LEAST_SHARE = 8 };
    const struct allocations *allocations = &churn->allocations;
    VEC_EACH(row, allocations->lifetimes) {
        if (row->alive <= 1 || !churn->has_lifetimes) continue;
        int64_t *ended = &churn->ended[row->path];
        bool is_tail = row->alive >= LARGE_SET &&
                       churn->short_lived[row->path] <
                           sums_value(allocations->all->by_path, row->path, 0) / LEAST_SHARE;
        *ended = is_tail || *ended < row->alive ? 0 : *ended - row->alive;
    }
}

static struct ranking rank_places(const struct churn *churn, const struct sites *sites,
                                  int64_t *total) {
    size_t count = churn->allocations.profile->frames.count;
    int64_t *by_place = xcalloc(count, sizeof *by_place);
    VEC_EACH(path, sites->paths) {
        by_place[allocations_place(&churn->allocations, path->row)] += churn->ended[path->row];
        *total += churn->ended[path->row];
    }
    struct ranking ranking = {0};
    for (uint32_t place = 0; place < count; place++)
        if (by_place[place] >= NOTABLE_CHURN)
            VEC_PUSH(ranking, (struct ranked){place, by_place[place]});
    free(by_place);
    ranking_sort(&ranking);
    return ranking;
}

static bool has_regrow(const struct churn *churn, const struct findings *findings,
                       const struct blocks *blocks) {
    VEC_EACH(finding, findings->list) {
        if (finding->kind->run != regrow_find) continue;
        VEC_EACH(path, churn->allocations.all->paths)
            if (blocks->paths[path->row] &&
                allocations_place(&churn->allocations, path->row) == finding->frame)
                return true;
    }
    return false;
}

static struct finding describe(const struct churn *churn, const struct findings *findings,
                               struct finding finding, bool *covered) {
    struct report *report = churn->allocations.report;
    const struct metric *metric = sums_metric(finding.sites->by_frame, 0);
    struct blocks blocks = blocks_read(churn, finding.frame, covered);
    finding.metric = metric->name;
    finding.value = blocks.whole;
    finding.stake = stake_of(UNIT_COUNT, blocks.ended);
    finding.text = text_format("%s%s short-lived blocks", churn->has_lifetimes ? "" : "at least ",
                               summary_with_margin(report, metric, blocks.whole).text);
    churn_advise(churn, &blocks, &finding);
    /* Reusing a buffer ends its growth as well, which counts here if it counts nowhere else. */
    if (finding.saving.amount > blocks.ended && !has_regrow(churn, findings, &blocks))
        finding.stake = stake_of(UNIT_COUNT, finding.saving.amount);
    if (churn->has_lifetimes)
        advice_point_to(report, &finding, "For lifetimes, and where blocks are freed",
                        "--view lifetimes");
    free(blocks.paths);
    return finding;
}

void churn_find(struct report *report, struct findings *findings, const struct finding_kind *kind) {
    const struct metric *metric = report_metric(report, "short_lived_count");
    struct churn churn = {.has_lifetimes = metric != NULL};
    if (!metric) metric = report_metric(report, "temp_count");
    if (!metric || !report_metric(report, "alloc_count") ||
        sums_total(report->selection, metric) < NOTABLE_CHURN)
        return;
    struct sites *sites = sites_new(report, metric, true);
    VEC_PUSH(findings->owned, sites);
    churn.allocations = allocations_read(report);
    churn.short_lived = sums_by_path(report->selection, metric);
    churn.ended = count_ended(&churn);
    discount_last_blocks(&churn);
    int64_t total = 0;
    struct ranking ranking = rank_places(&churn, sites, &total);
    bool *covered = xcalloc(report->profile->frames.count, sizeof *covered);
    size_t found = 0;
    VEC_EACH(place, ranking) {
        if (covered[place->row]) continue;
        if (found == MAX_FINDINGS || (found && place->value < total / SMALLEST_SHARE)) break;
        struct finding finding = {.kind = kind, .sites = sites, .frame = place->row};
        finding = describe(&churn, findings, finding, covered);
        VEC_PUSH(findings->list, finding);
        found++;
    }
    free(covered);
    VEC_FREE(ranking);
    free(churn.ended);
    free(churn.short_lived);
    allocations_free(&churn.allocations);
}
