/* spark.h: figures over time, drawn in a line of text. */
#pragma once
#include "base/units.h"
#include "report/text/screen.h"

/* One column for each value, from `low` to `high`; NAN is blank. The caller frees it. */
char *spark_line(const struct screen *screen, const double *values, size_t count, double low,
                 double high);
/* The same from 0 to the largest value. */
char *spark_from_zero(const struct screen *screen, const double *values, size_t count);
/* 1.0 KiB/s; a slow rate is given by the minute or the hour. */
struct figure spark_rate(double bytes_per_second);
