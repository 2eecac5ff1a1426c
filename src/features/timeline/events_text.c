/* events_text.c: tables of what a program said it was doing, within the report's range. */
#include "base/text.h"
#include "features/timeline/feature.h"
#include "features/timeline/history.h"

enum { ROWS = 20, BRIEF_ROWS = 3 };

static void add_rest(struct table *table, const char *plural, size_t count) {
    table_label(table, "other %s (%s)", plural, units_exact((int64_t)count).text);
}

static void print_moments(struct report *report, const struct timeline *timeline) {
    size_t limit = report->limit ? report->limit : ROWS;
    size_t count = 0;
    struct table table = {0};
    VEC_EACH(event, timeline->events) {
        if (timeline_is_span(event) || !timeline_overlaps(event, report->range)) continue;
        if (!count) table = TABLE_OF("at", "for", "heap about", "name");
        if (count++ >= limit) continue;
        table_cell(&table, units_duration(event->start_ns).text);
        table_cell(&table, event->kind == TIMED_PHASE
                               ? units_duration(event->end_ns - event->start_ns).text
                               : "");
        table_cell(&table, units_bytes(timeline_heap_during(timeline, event)).text);
        table_label(&table, "%s", event->name);
    }
    if (!count) return;
    if (count > limit) add_rest(&table, "phases and markers", count - limit);
    summary_heading(report, "PHASES AND MARKERS");
    table_print(&table, &report->screen);
}

static void note_overwritten(struct report *report, const struct timeline *timeline) {
    if (!timeline->events_overwritten) return;
    char *text = text_format("These are the latest; %s earlier events gave way to them.",
                             units_count(history_amount(timeline->events_overwritten)).text);
    screen_wrap(&report->screen, STYLE_YELLOW, "", 2, text);
    free(text);
}

static void print_spans(struct report *report, const struct timeline *timeline, size_t limit) {
    struct span_totals totals = timeline_span_totals(timeline, report->range);
    if (!totals.count) return;
    struct table table = TABLE_OF("in all", "count", "longest", "kind", "name");
    for (size_t i = 0; i < totals.count && i < limit; i++) {
        const struct span_total *total = &totals.items[i];
        const struct timeline_event *event = total->first;
        table_cell(&table, units_duration(total->total_ns).text);
        table_cell(&table, units_count(total->count).text);
        table_cell(&table, units_duration(total->longest_ns).text);
        table_cell(&table, timeline_kind_name(event->kind));
        char *name = timeline_span_name(event);
        table_label(&table, "%s", name);
        free(name);
    }
    if (totals.count > limit) add_rest(&table, "names", totals.count - limit);
    summary_heading(report, "TASKS AND FRAMES");
    table_print(&table, &report->screen);
    note_overwritten(report, timeline);
    VEC_FREE(totals);
}

static void add_number(struct table *table, double number) {
    char *text = text_format("%.15g", number);
    table_cell(table, text);
    free(text);
}

static void print_counters(struct report *report, const struct timeline *timeline) {
    if (!timeline->counters.count) return;
    size_t limit = report->limit ? report->limit : ROWS;
    struct table table = TABLE_OF("last", "highest", "pid", "name");
    for (size_t i = 0; i < timeline->counters.count && i < limit; i++) {
        const struct timeline_counter *counter = &timeline->counters.items[i];
        double highest = counter->values.items[0].value;
        VEC_EACH(value, counter->values)
            if (value->value > highest) highest = value->value;
        add_number(&table, counter->values.items[counter->values.count - 1].value);
        add_number(&table, highest);
        add_number(&table, report->profile->processes.items[counter->process].record.pid);
        table_label(&table, *counter->domain ? "%s (%s)" : "%s%s", counter->name, counter->domain);
    }
    if (timeline->counters.count > limit)
        add_rest(&table, "counters", timeline->counters.count - limit);
    summary_heading(report, "COUNTERS");
    table_print(&table, &report->screen);
}

void timeline_events_print(struct report *report, const struct timeline *timeline) {
    print_moments(report, timeline);
    print_spans(report, timeline, report->limit ? report->limit : ROWS);
    print_counters(report, timeline);
}

void timeline_events_brief(struct report *report, const struct timeline *timeline) {
    print_spans(report, timeline, BRIEF_ROWS);
}
