/* The terminal's text for each line of numbers, which web/tests/rounding.js compares with the
 * page's. A line is: value, unit, marks, whole, period, processes, turnover, bias. */
#include <stdio.h>
#include <stdlib.h>

#include "base/units.h"
#include "features/diff/change.h"
#include "model/margin.h"

int main(void) {
    for (char line[256]; fgets(line, sizeof line, stdin);) {
        char *at = line;
        int64_t value = strtoll(at, &at, 10);
        struct metric metric = {.unit = (enum metric_unit)strtol(at, &at, 10)};
        uint32_t marks = (uint32_t)strtoul(at, &at, 10);
        int64_t whole = strtoll(at, &at, 10);
        struct margin margin;
        margin.period = strtod(at, &at);
        margin.processes = strtod(at, &at);
        margin.turnover = strtod(at, &at);
        margin.bias = strtod(at, &at);
        struct screen screen = {0};
        printf("%s|%s|%s|%s|%s\n", metric_figure(&metric, value, marks).text,
               change_figure(&screen, &metric, value, marks).text, units_exact(value).text,
               units_share(value, whole).text, units_bytes(margin_of(&margin, value)).text);
    }
    return 0;
}
