/* tables_page.c: the tables of hosts, phases and tasks, as the terminal has them under its chart.
 */
#include "features/timeline/feature.h"

enum { MAX_ROWS = 200 };

static void add_hosts(const struct report *report, struct json *entry) {
    struct hosts hosts = hosts_list(report->selection);
    if (hosts.count > 1) {
        hosts_measure(report->selection, &hosts);
        struct json *list = json_set_array(entry, "hosts");
        VEC_EACH(host, hosts)
            json_append(list, JSON_OBJECT({"name", json_text(host->name)},
                                          {"processes", json_integer((int64_t)host->processes)},
                                          {"heap", json_integer(host->heap)},
                                          {"time", json_integer(host->heap_ns)},
                                          {"resident", json_integer(host->resident)}));
    }
    VEC_FREE(hosts);
}

/* Takes `rows`, which are the first of `count`. */
static void set_table(struct json *entry, const char *key, struct json *rows, size_t count) {
    int64_t omitted = (int64_t)(count - json_count(rows));
    if (count)
        json_set(entry, key, JSON_OBJECT({"rows", rows}, {"omitted", json_integer(omitted)}));
    else
        json_free(rows);
}

static void add_moments(const struct report *report, const struct timeline *timeline,
                        struct json *entry) {
    struct json *rows = json_array();
    size_t count = 0;
    VEC_EACH(event, timeline->events) {
        if (timeline_is_span(event) || !timeline_overlaps(event, report->range)) continue;
        if (count++ >= MAX_ROWS) continue;
        json_append(rows,
                    JSON_OBJECT({"name", json_text(event->name)},
                                {"start", json_integer(event->start_ns)},
                                {"duration", event->kind == TIMED_PHASE
                                                 ? json_integer(event->end_ns - event->start_ns)
                                                 : json_null()},
                                {"heap", json_integer(timeline_heap_during(timeline, event))}));
    }
    set_table(entry, "moments", rows, count);
}

static void add_spans(const struct report *report, const struct timeline *timeline,
                      struct json *entry) {
    struct json *rows = json_array();
    struct span_totals totals = timeline_span_totals(timeline, report->range);
    VEC_EACH(total, totals) {
        if (json_count(rows) == MAX_ROWS) break;
        json_append(rows, JSON_OBJECT({"name", json_take_text(timeline_span_name(total->first))},
                                      {"kind", json_text(timeline_kind_name(total->first->kind))},
                                      {"count", json_integer(total->count)},
                                      {"total", json_integer(total->total_ns)},
                                      {"longest", json_integer(total->longest_ns)}));
    }
    set_table(entry, "spans", rows, totals.count);
    VEC_FREE(totals);
}

void timeline_page_tables(struct report *report, const struct timeline *timeline,
                          struct json *entry) {
    add_hosts(report, entry);
    add_moments(report, timeline, entry);
    add_spans(report, timeline, entry);
}
