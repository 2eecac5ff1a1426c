/* change.h: a difference between two figures, as people read it. */
#pragma once
#include "report/text/screen.h"

/* As screen_figure, but a rise has its sign: +3.1 MiB, ~+20 ms. */
static inline struct figure change_figure(struct screen *screen, const struct metric *metric,
                                          int64_t change, uint32_t marks) {
    struct figure figure = screen_figure(screen, metric, change, marks);
    if (change <= 0 || marks & METRIC_UNKNOWN) return figure;
    char *digits = figure.text + (figure.text[0] == '~');
    memmove(digits + 1, digits, strlen(digits) + 1);
    *digits = '+';
    return figure;
}
