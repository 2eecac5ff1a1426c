/* features.c: the list of features, in the order in which reports show them. check, diff and top
 * are commands of their own and add nothing to a report, so they have no row. */
#include "report/feature.h"

/* clang-format off */
#define FEATURES(X) \
    X(general) /* in report/general: the views of any metric */ \
    X(jobs) \
    X(timeline) \
    X(leaks) \
    X(heap) \
    X(churn) \
    X(lifetimes) \
    X(touch) \
    X(resident) \
    X(time) \
    X(io) \
    X(mmap) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const struct feature feature_##name;
#define LIST(name) &feature_##name,
FEATURES(DECLARE)
const struct feature *const features[] = {FEATURES(LIST) NULL};
