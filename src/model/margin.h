/* margin.h: how far from the truth an estimate from sampling by bytes may be. */
#pragma once
#include "model/selection.h"

/* What the margins of one metric's figures depend on, in one selection. */
struct margin {
    double period;
    /* A peak is the highest of many noisy readings, so it runs high, and in a sum over processes
     * those errors do not cancel. These are 0 for any other metric. */
    double processes; /* that freed a sampled block */
    double turnover;  /* what they allocated beyond their peaks */
    double bias;      /* bounds the expected excess of the whole */
};

static inline bool margin_is_known(const struct metric *metric, uint32_t marks) {
    return (marks & (METRIC_ESTIMATED | METRIC_UNKNOWN)) == METRIC_ESTIMATED &&
           metric->unit == UNIT_BYTES && metric->period && metric->additive;
}

struct margin margin_for(const struct selection *selection, const struct metric *metric);
/* One process's part of it, which is 0 but for the period if it has none. */
struct margin margin_for_group(const struct selection *selection, const struct metric *metric,
                               const struct group *group);
/* Three standard deviations, which hold the truth 997 times in 1,000, and any bias. The estimate
 * is of the selection or of a part of it. */
int64_t margin_of(const struct margin *margin, int64_t estimate);
