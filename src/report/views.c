/* views.c: every view, in the order of the help. */
#include "report/report.h"

/* clang-format off */
#define VIEWS(X) \
    X(summary) \
    X(sites) \
    X(top_down) \
    X(bottom_up) \
    X(functions) \
    X(lines) \
    X(modules) \
    X(threads) \
    X(processes) \
    X(commands) \
    X(hosts) \
    X(imbalance) \
    X(growth) \
    X(timeline) \
    X(heaps) \
    X(sizes) \
    X(touch) \
    X(resident) \
    X(metrics) \
    X(stats) \
    X(log) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const struct view view_##name;
#define LIST(name) &view_##name,
VIEWS(DECLARE)
const struct view *const views[] = {VIEWS(LIST) NULL};
