#include "features/timeline/events_text.h"

#include "base/bytes.h"
#include "base/text.h"
#include "base/units.h"
#include "features/timeline/history.h"
#include "features/timeline/over_time.h"

enum { ROWS = 20, BRIEF_ROWS = 3 };

static bool is_in_range(const struct report *report, const struct timeline_event *event) {
    return event->end_ns >= report->range.from_ns && event->start_ns <= report->range.to_ns;
}

static bool is_span(const struct timeline_event *event) {
    return event->kind != TIMED_PHASE && event->kind != TIMED_MARKER;
}

static void add_rest(struct table *table, const char *plural, size_t count) {
    table_label(table, "other %s (%s)", plural, units_exact((int64_t)count).text);
}

/* The most that the heap held between two times, as far as the points tell. */
static int64_t heap_during(const struct timeline *timeline, const struct timeline_event *event) {
    int64_t most = 0;
    VEC_EACH(point, timeline->points) {
        if (point->time_ns > event->end_ns) break;
        if (point->time_ns <= event->start_ns || point->heap > most) most = point->heap;
    }
    return most;
}

static void print_moments(struct report *report, const struct timeline *timeline) {
    size_t limit = report->limit ? report->limit : ROWS;
    size_t count = 0;
    struct table table = {0};
    VEC_EACH(event, timeline->events) {
        if (is_span(event) || !is_in_range(report, event)) continue;
        if (!count) table = TABLE_OF("at", "for", "heap about", "name");
        if (count++ >= limit) continue;
        table_cell(&table, units_duration(event->start_ns).text);
        table_cell(&table, event->kind == TIMED_PHASE
                               ? units_duration(event->end_ns - event->start_ns).text
                               : "");
        table_cell(&table, units_bytes(heap_during(timeline, event)).text);
        table_label(&table, "%s", event->name);
    }
    if (!count) return;
    if (count > limit) add_rest(&table, "phases and markers", count - limit);
    summary_heading(report, "PHASES AND MARKERS");
    table_print(&table, &report->screen);
}

struct span_total {
    const struct timeline_event *first;
    int64_t count, total_ns, longest_ns;
};

struct span_totals {
    struct span_total *items;
    size_t count, capacity;
};

static int by_total(const void *left, const void *right) {
    const struct span_total *a = left;
    const struct span_total *b = right;
    return ORDER(b->total_ns, a->total_ns);
}

static struct span_totals total_spans(const struct report *report,
                                      const struct timeline *timeline) {
    struct span_totals totals = {0};
    struct interned names = {0};
    struct idmap by_name = {0};
    VEC_EACH(event, timeline->events) {
        if (!is_span(event) || !is_in_range(report, event)) continue;
        uint32_t name = intern(&names, event->name);
        uint64_t key = idmap_pair(name, intern(&names, event->domain) * TIMED_KINDS + event->kind);
        uint32_t index = idmap_add(&by_name, key, (uint32_t)totals.count);
        if (index >= totals.count) index = VEC_PUSH(totals, (struct span_total){.first = event});
        struct span_total *total = &totals.items[index];
        int64_t duration_ns = event->end_ns - event->start_ns;
        total->count++;
        total->total_ns = history_add(total->total_ns, history_time((uint64_t)duration_ns));
        if (duration_ns > total->longest_ns) total->longest_ns = duration_ns;
    }
    idmap_free(&by_name);
    interned_free(&names);
    VEC_SORT(totals, by_total);
    return totals;
}

static void note_overwritten(struct report *report, const struct timeline *timeline) {
    if (!timeline->events_overwritten) return;
    char *text = text_format("These are the latest; %s earlier events gave way to them.",
                             units_count(history_amount(timeline->events_overwritten)).text);
    screen_wrap(&report->screen, STYLE_YELLOW, "", 2, text);
    free(text);
}

static void print_spans(struct report *report, const struct timeline *timeline, size_t limit) {
    struct span_totals totals = total_spans(report, timeline);
    if (!totals.count) return;
    struct table table = TABLE_OF("in all", "count", "longest", "kind", "name");
    for (size_t i = 0; i < totals.count && i < limit; i++) {
        const struct span_total *total = &totals.items[i];
        const struct timeline_event *event = total->first;
        table_cell(&table, units_duration(total->total_ns).text);
        table_cell(&table, units_count(total->count).text);
        table_cell(&table, units_duration(total->longest_ns).text);
        table_cell(&table, timeline_kind_name(event->kind));
        if (*event->domain && strcmp(event->domain, event->name) != 0)
            table_label(&table, "%s (%s)", event->name, event->domain);
        else
            table_label(&table, "%s", event->name);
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

static json_t *points_json(const struct timeline *timeline) {
    json_t *list = json_array();
    VEC_EACH(point, timeline->points) {
        json_t *entry = json_pack("{sI}", "time_ns", (json_int_t)point->time_ns);
        if (timeline->has_heap) {
            json_object_set_new(entry, "heap", json_integer(point->heap));
            json_object_set_new(entry, "bytes_per_second",
                                timeline->has_readings ? json_real(point->bytes_per_second)
                                                       : json_null());
        }
        if (timeline->has_resident)
            json_object_set_new(entry, "resident", json_integer(point->resident));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *spans_json(const struct report *report, const struct timeline *timeline) {
    json_t *list = json_array();
    struct span_totals totals = total_spans(report, timeline);
    VEC_EACH(total, totals)
        json_array_append_new(
            list,
            json_pack("{ss so so sI sI}", "kind", timeline_kind_name(total->first->kind), "name",
                      json_text(total->first->name), "domain", json_text(total->first->domain),
                      "count", (json_int_t)total->count, "total_ns", (json_int_t)total->total_ns));
    VEC_FREE(totals);
    return list;
}

void timeline_json(struct report *report, json_t *root) {
    struct timeline *timeline = timeline_new(report->selection, NULL);
    json_t *marks = json_array();
    VEC_EACH(event, timeline->events)
        if (!is_span(event))
            json_array_append_new(
                marks, json_pack("{ss so sI sI}", "kind", timeline_kind_name(event->kind), "name",
                                 json_text(event->name), "start_ns", (json_int_t)event->start_ns,
                                 "end_ns", (json_int_t)event->end_ns));
    json_t *counters = json_array();
    VEC_EACH(counter, timeline->counters)
        json_array_append_new(counters,
                              json_pack("{so so sf}", "name", json_text(counter->name), "domain",
                                        json_text(counter->domain), "last",
                                        counter->values.items[counter->values.count - 1].value));
    json_object_set_new(root, "timeline",
                        json_pack("{so so so so sI}", "points", points_json(timeline), "marks",
                                  marks, "spans", spans_json(report, timeline), "counters",
                                  counters, "events_overwritten",
                                  (json_int_t)timeline->events_overwritten));
    timeline_free(timeline);
}
