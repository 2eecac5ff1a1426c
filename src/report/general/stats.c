/* stats.c: every metric's total, and cairn's own counters. */
#include "base/text.h"
#include "report/general/feature.h"

bool metrics_view(struct report *report, struct error *err) {
    (void)err;
    struct table table = TABLE_OF("metric", "total", "meaning");
    VEC_EACH(metric, report->profile->metrics) {
        if (!selection_lists(report->selection, metric)) continue;
        table_cell(&table, metric->name);
        table_cell(&table, summary_total(report, metric).text);
        table_label(&table, "%s", metric->description);
    }
    table_print(&table, &report->screen);
    return true;
}

/* What leads the list. Each outcome's reasons follow it, and the other counters come last. */
static const struct line {
    size_t statistic;
    int indent;
    enum counter_outcome reasons;
} leading_lines[] = {
    {STAT_SAMPLES_TOTAL, 0, OUTCOME_NONE},      {STAT_SAMPLES_RECORDED, 1, OUTCOME_NONE},
    {STAT_UNWINDS_PARTIAL, 2, OUTCOME_NONE},    {STAT_UNWINDS_SCANNED, 2, OUTCOME_NONE},
    {STAT_SAMPLES_BLOCKED, 1, OUTCOME_BLOCKED}, {STAT_SAMPLES_DROPPED, 1, OUTCOME_DROPPED},
    {STAT_FRAMES_TOTAL, 0, OUTCOME_NONE},       {STAT_FRAMES_RECOVERED, 1, OUTCOME_NONE},
    {STAT_FRAMES_SCANNED, 2, OUTCOME_NONE},
};

static void print_counter(struct report *report, size_t statistic, int indent, bool *printed) {
    enum { KEY_WIDTH = 24, VALUE_WIDTH = 12 };
    if (printed[statistic]) return;
    printed[statistic] = true;
    char *label = text_format(
        "%*s%-*s %*s", 2 * indent, "", KEY_WIDTH - 2 * indent, statistics[statistic].key,
        VALUE_WIDTH, units_exact((int64_t)selection_statistic(report->selection, statistic)).text);
    if (report->screen.width < 2 * strlen(label))
        screen_put(&report->screen, STYLE_PLAIN, "%s\n", label);
    else
        screen_wrap(&report->screen, STYLE_PLAIN, label, strlen(label) + 2,
                    statistics[statistic].meaning);
    free(label);
}

static void print_counters(struct report *report) {
    bool printed[STAT_COUNT] = {false};
    for (const struct line *line = leading_lines; line < leading_lines + COUNT_OF(leading_lines);
         line++) {
        print_counter(report, line->statistic, line->indent, printed);
        for (size_t i = 0; line->reasons && i < STAT_COUNT; i++)
            if (statistics[i].outcome == line->reasons)
                print_counter(report, i, line->indent + 1, printed);
    }
    for (size_t i = 0; i < STAT_COUNT; i++) print_counter(report, i, 0, printed);
}

static void print_by_process(struct report *report) {
    enum { DEFAULT_ROWS = 20 };
    static const size_t columns[] = {STAT_SAMPLES_RECORDED, STAT_SAMPLES_BLOCKED,
                                     STAT_SAMPLES_DROPPED, STAT_UNWINDS_PARTIAL};
    struct table table = TABLE_OF("recorded", "blocked", "dropped", "partial", "memory", "process");
    table.cuts_labels = true;
    size_t limit = report->limit ? report->limit : DEFAULT_ROWS;
    size_t count = 0;
    SELECTION_EACH_PROCESS(process, report->selection) {
        if (count++ >= limit) continue;
        for (size_t c = 0; c < COUNT_OF(columns); c++)
            table_cell(&table, units_exact((int64_t)process->stats[columns[c]]).text);
        table_cell(&table, units_bytes((int64_t)process->stats[COUNTER_MEMORY_BYTES]).text);
        table_label(&table, "%u %s", process->record.pid, process->command);
    }
    fputc('\n', report->screen.out);
    table_print(&table, &report->screen);
    if (count > limit) screen_put(&report->screen, STYLE_PLAIN, "  and %zu more\n", count - limit);
    if (count > 1)
        screen_wrap(&report->screen, STYLE_DIM, "", 2, "--process PID gives all of one's counters");
}

bool stats_view(struct report *report, struct error *err) {
    (void)err;
    print_counters(report);
    print_by_process(report);
    summary_notices(report, SIZE_MAX);
    return true;
}
