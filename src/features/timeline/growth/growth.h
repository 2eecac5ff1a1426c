/* growth.h: the call paths whose live bytes keep rising, and those that have levelled off.
 * Times are the timeline's. Process and path filters apply; the readings know no threads. */
#pragma once
#include "features/timeline/growth/trend.h"
#include "model/selection.h"

enum { GROWTH_SHAPE_POINTS = 16 };

/* One path in one process. */
struct growth_row {
    uint32_t path, process;
    struct trend trend;
    struct time_range seen;             /* the readings that it was judged by */
    int64_t first, last;                /* bytes */
    int64_t shape[GROWTH_SHAPE_POINTS]; /* at even steps through the growth's `seen` */
};

struct growth {
    struct time_range seen;
    size_t max_readings;         /* of any process; under TREND_MIN_READINGS there are no rows */
    VEC(struct growth_row) rows; /* in no order; those that end with nothing are left out */
};

struct growth growth_find(const struct selection *selection, struct time_range range);
void growth_free(struct growth *growth);
