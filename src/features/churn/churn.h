/* churn.h: what the CHURN finding knows of short-lived blocks, for its advice. */
#pragma once
#include "features/churn/places.h"
#include "report/findings.h"

struct churn {
    struct allocations allocations;
    /* False if the metric is temp_count, which tells neither growth nor where blocks are freed. */
    bool has_lifetimes;
    int64_t *short_lived; /* for each path */
    int64_t *ended;       /* those of them that are churn: see churn.c */
};

/* Sets the finding's figure, stake and advice, and its saving if that is known. These may take in
 * other places, which are marked in `covered`. */
void churn_advise(const struct churn *churn, struct finding *finding, bool *covered);
