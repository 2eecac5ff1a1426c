/* sizes.c: a metric by the size of the blocks. */
#include <math.h>

#include "base/text.h"
#include "base/units.h"
#include "report/report.h"

enum { BAR_WIDTH = 24 };

static bool print_sizes(struct report *report, struct error *err) {
    if (!report->metric->sized)
        return error_set(err, "%s has no block sizes; choose a heap metric with --metric",
                         report->metric->name);
    struct sums *sums = report_sums(report, report->metric, BY_SIZE_CLASS);
    struct sums *overall = sums_overall(sums);
    double largest = 1;
    for (size_t size = 0; size < SIZE_CLASSES; size++)
        largest = fmax(largest, (double)sums_value(sums, size, 0));
    struct table table = {0};
    table_cell(&table, "block size");
    table_headings(&table, sums);
    table_label(&table, "histogram");
    for (size_t size = 0; size < SIZE_CLASSES; size++) {
        if (sums_is_empty(sums, size)) continue;
        bool last = size + 1 == SIZE_CLASSES;
        char *text = text_format("%s %s", last ? "over" : "up to",
                                 units_bytes(INT64_C(8) << (size - last)).text);
        table_cell(&table, text);
        *text = '\0';
        table_figures(&table, &report->screen, sums, size, overall);
        int length = (int)ceil(BAR_WIDTH * fmax(0, (double)sums_value(sums, size, 0)) / largest);
        for (int i = 0; i < length; i++)
            text_append(&text, "%s", report->screen.unicode ? "█" : "#");
        table_label(&table, "%s", text);
        free(text);
    }
    table_cell(&table, "in all");
    table_figures(&table, &report->screen, overall, 0, overall);
    table_label(&table, "%s", "");
    table_print(&table, &report->screen);
    sums_free(overall);
    sums_free(sums);
    return true;
}

const struct view view_sizes = {"sizes", "a histogram of block sizes", true, print_sizes};
