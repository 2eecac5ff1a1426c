#include "report/text/spark.h"

#include <math.h>

#include "base/text.h"

enum { HEIGHTS = 8 };

char *spark_line(const struct screen *screen, const double *values, size_t count, double low,
                 double high) {
    static const char *const blocks[HEIGHTS] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const char *const plain[HEIGHTS] = {"_", ".", ":", "-", "=", "+", "*", "#"};
    char *line = xstrdup("");
    for (size_t i = 0; i < count; i++) {
        double part = high > low ? (values[i] - low) / (high - low) : 0;
        size_t height = part >= 1 ? HEIGHTS - 1 : part > 0 ? (size_t)(part * HEIGHTS) : 0;
        text_append(&line, "%s",
                    isnan(values[i]) ? " " : (screen->unicode ? blocks : plain)[height]);
    }
    return line;
}

char *spark_from_zero(const struct screen *screen, const double *values, size_t count) {
    double high = 0;
    for (size_t i = 0; i < count; i++)
        if (values[i] > high) high = values[i];
    return spark_line(screen, values, count, 0, high);
}

struct figure spark_rate(double bytes_per_second) {
    static const struct {
        const char *name;
        double seconds;
    } units[] = {{"s", 1}, {"min", 60}, {"h", 3600}};
    size_t unit = 0;
    while (unit + 1 < COUNT_OF(units) && bytes_per_second > 0 &&
           bytes_per_second * units[unit].seconds < 100)
        unit++;
    double bytes = bytes_per_second * units[unit].seconds + 0.5;
    struct figure rate;
    snprintf(rate.text, sizeof rate.text, "%.30s/%s",
             units_bytes(bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX).text, units[unit].name);
    return rate;
}
