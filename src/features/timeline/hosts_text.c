/* hosts_text.c: a table of the memory in use on each host. */
#include "features/timeline/feature.h"
#include "report/text/spark.h"

enum { DEFAULT_ROWS = 20 };

static void add_row(struct table *table, struct report *report, const struct host *host,
                    double highest) {
    const struct metric *peak = report_metric(report, "peak_bytes");
    bool has_heap = peak && host->heap >= 0;
    table_cell(table, has_heap ? screen_figure(&report->screen, peak, host->heap,
                                               selection_marks(report->selection, peak))
                                     .text
                               : "-");
    table_cell(table, has_heap ? units_duration(host->heap_ns).text : "-");
    table_cell(table, host->resident < 0 ? "-" : units_bytes(host->resident).text);
    table_cell(table, units_exact((int64_t)host->processes).text);
    char *drawing = spark_line(&report->screen, host->columns, HOST_COLUMNS, 0, highest);
    table_cell(table, drawing);
    table_label(table, "%s", host->name);
    free(drawing);
}

void hosts_print(struct report *report, struct hosts *hosts) {
    hosts_measure(report->selection, hosts);
    screen_wrap(&report->screen, STYLE_BOLD, "", 0,
                "the most memory that each host's processes held at one moment");
    double highest = 0;
    VEC_EACH(host, *hosts)
        for (size_t i = 0; i < HOST_COLUMNS; i++)
            if (host->columns[i] > highest) highest = host->columns[i];
    struct table table = TABLE_OF("heap", "at", "resident", "processes", "over time", "host");
    size_t limit = report->limit ? report->limit : DEFAULT_ROWS;
    for (size_t i = 0; i < hosts->count && i < limit; i++)
        add_row(&table, report, &hosts->items[i], highest);
    table_print(&table, &report->screen);
    if (hosts->count > limit)
        screen_put(&report->screen, STYLE_DIM, "hosts that held less: %zu; --limit shows them\n",
                   hosts->count - limit);
}
