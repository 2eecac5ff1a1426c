/* trend.h: whether a series of readings keeps rising.
 *
 * It is judged by its floor: at each time, the least that it holds from then on, which is what is
 * never given back. Churn does not lift a floor, a cache lifts it for a while, and a leak goes on.
 */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { TREND_MIN_READINGS = 12 };

struct readings {
    const int64_t *times_ns; /* rising */
    const int64_t *values;   /* not negative */
    size_t count;
    bool from_nothing; /* they cover the process from its start, when it held nothing */
};

struct trend {
    bool is_growing;
    double bytes_per_second; /* over the later half, if it is growing */
    int64_t held;            /* the floor at the end */
    int64_t since_ns;        /* when it began to rise, if it is growing */
};

/* There are at least TREND_MIN_READINGS. */
struct trend trend_of(const struct readings *readings);
/* Bytes a second over the later half, if it falls clearly, however it slows; otherwise 0. */
double trend_fall(const struct readings *readings);
/* How many readings come before a last, short descent, as when a program frees all at exit. */
size_t trend_before_teardown(const struct readings *readings);
