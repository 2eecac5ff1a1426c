/* page.c: a heap over time, for each set of processes that the page can be filtered to. */
#include <math.h>

#include "base/text.h"
#include "features/timeline/feature.h"
#include "features/timeline/history.h"
#include "report/html/process_sets.h"

enum {
    LARGEST_PATHS = 7,
    STACKED_GROWING = 3, /* beside the largest */
    MAX_EVENTS = 5000,
    MAX_COUNTERS = 16,
    MAX_KILLS = 100,
};

/* Naming a set's paths takes time in proportion to the whole call tree. So many sets of each kind
 * get them, and more as long as that product is small. */
enum { MIN_SETS_WITH_PATHS = 256, MAX_SETS_TIMES_NODES = 20000000 };

enum { TIME, HEAP, RESIDENT, RATE, REST, FIRST_ROW };

static bool is_stacked(const struct timeline_rows *rows, size_t index) {
    const struct place *growing = rows->list.items[index].growing;
    return index < rows->timeline->largest || growing - rows->growing.list.items < STACKED_GROWING;
}

/* The figures that hold from a point until the next. */
static void read_point(const struct timeline_rows *rows, size_t index, int64_t *values) {
    const struct timeline *timeline = rows->timeline;
    const struct timeline_point *point = &timeline->points.items[index];
    double rate = point[index + 1 < timeline->points.count].bytes_per_second;
    values[TIME] = point->time_ns;
    values[HEAP] = values[REST] = point->heap;
    values[RESIDENT] = point->resident;
    values[RATE] = (int64_t)fmin(fmax(rate + 0.5, 0), 0x1p62);
    for (size_t i = 0; i < rows->list.count; i++) {
        values[FIRST_ROW + i] = rows->list.items[i].path->bytes[index];
        if (is_stacked(rows, i)) values[REST] = history_add(values[REST], -values[FIRST_ROW + i]);
    }
}

/* Columns of differences, without the points at which nothing changes, as a build has thousands of
 * timelines. Returns the peak's place in them. */
static size_t pack_points(const struct timeline_rows *rows, struct packed *columns) {
    const struct timeline *timeline = rows->timeline;
    size_t count = FIRST_ROW + rows->list.count;
    int64_t *values = xcalloc(2 * count, sizeof *values);
    int64_t *before = values + count;
    size_t peak = 0;
    for (size_t i = 0; i < timeline->points.count; i++) {
        read_point(rows, i, values);
        if (i == timeline->peak)
            peak = columns[TIME].count;
        else if (i && i + 1 < timeline->points.count &&
                 !memcmp(&values[HEAP], &before[HEAP], (count - HEAP) * sizeof *values))
            continue;
        for (size_t c = 0; c < count; c++) packed_add(&columns[c], values[c] - before[c]);
        memcpy(before, values, count * sizeof *values);
    }
    free(values);
    return peak;
}

struct json *timeline_page_label(struct page *page, struct report *report, uint32_t path,
                                 char *label) {
    const struct folding *folding = report_library_folding(report);
    uint32_t site = folding->sites[path];
    uint32_t frame = page_frame(page, report, sites_place(report->profile, folding, path));
    struct json *entry =
        JSON_OBJECT({"text", json_take_text(text_safe(label))},
                    {"node", json_integer(page->nodes[site])}, {"frame", json_integer(frame)});
    free(label);
    return entry;
}

static void add_points(struct page *page, struct report *report, const struct timeline_rows *rows,
                       struct json *entry) {
    static const char *const keys[FIRST_ROW] = {"times", "heap", "resident", "rate", "rest"};
    struct packed *columns = xcalloc(FIRST_ROW + rows->list.count, sizeof *columns);
    json_set(entry, "peak", json_integer(pack_points(rows, columns)));
    for (size_t i = 0; i < FIRST_ROW; i++) json_set(entry, keys[i], page_column(page, &columns[i]));
    struct json *list = json_set_array(entry, "rows");
    for (size_t i = 0; i < rows->list.count; i++) {
        const struct timeline_row *row = &rows->list.items[i];
        struct json *label =
            timeline_page_label(page, report, row->path->path, xstrdup(row->label));
        json_append(
            list,
            JSON_OBJECT({"label", label}, {"stacked", json_bool(is_stacked(rows, i))},
                        {"rate", json_take_text(row->growing ? place_rate(row->growing) : NULL)},
                        {"bytes", page_column(page, &columns[FIRST_ROW + i])}));
    }
    free(columns);
}

/* Phases and markers come first, in case there is no room for every task. */
static void add_events(const struct timeline *timeline, struct json *entry) {
    struct json *events = json_set_array(entry, "events");
    for (int minor = 0; minor <= 1; minor++) {
        VEC_EACH(event, timeline->events) {
            if ((event->kind > TIMED_MARKER) != minor || json_count(events) >= MAX_EVENTS) continue;
            json_append(events, JSON_OBJECT({"kind", json_text(timeline_kind_name(event->kind))},
                                            {"name", json_text(event->name ? event->name : "")},
                                            {"start", json_integer(event->start_ns)},
                                            {"end", json_integer(event->end_ns)},
                                            {"process", json_integer(event->process)},
                                            {"thread", json_integer(event->thread)}));
        }
    }
    uint64_t omitted = timeline->events_overwritten + timeline->events.count - json_count(events);
    json_set(entry, "eventsOmitted", json_integer(omitted));
}

/* With what tells it from its namesakes. */
static char *counter_label(const struct profile *profile, const struct timeline *timeline,
                           const struct timeline_counter *counter) {
    char *label =
        text_format(*counter->domain ? "%s (%s)" : "%s%s", counter->name, counter->domain);
    if (timeline->counters.items[0].process !=
        timeline->counters.items[timeline->counters.count - 1].process)
        text_append(&label, ", pid %u", profile->processes.items[counter->process].record.pid);
    return label;
}

static void add_counters(const struct profile *profile, const struct timeline *timeline,
                         struct json *entry) {
    struct json *counters = json_set_array(entry, "counters");
    VEC_EACH(counter, timeline->counters) {
        if (json_count(counters) == MAX_COUNTERS) break;
        struct json *values = json_array();
        VEC_EACH(value, counter->values)
            json_append(values, JSON_ARRAY(json_integer(value->time_ns), json_real(value->value)));
        json_append(counters,
                    JSON_OBJECT({"name", json_take_text(counter_label(profile, timeline, counter))},
                                {"values", values}));
    }
    json_set(entry, "countersOmitted",
             json_integer(timeline->counters.count - json_count(counters)));
}

static void add_kills(const struct timeline_rows *rows, struct json *entry) {
    struct json *kills = json_set_array(entry, "kills");
    VEC_EACH(kill, rows->kills) {
        if (json_count(kills) == MAX_KILLS) break;
        json_append(kills, JSON_OBJECT({"time", json_integer(kill->time_ns)},
                                       {"text", json_text(kill->text)}));
    }
    json_set(entry, "killsOmitted", json_integer(rows->kills.count - json_count(kills)));
}

static const char *remark_on_paths(const struct report *report, const struct timeline_rows *rows,
                                   bool has_room) {
    if (!rows->timeline->has_heap) return NULL;
    if (profile_is_merged(report->profile)) return NULL; /* growth says why there are none */
    if (!has_room)
        return "This page has call paths and growth over time only for the largest processes; "
               "cairn report --html with --process writes a page for any other.";
    if (!rows->list.count) return NULL;
    return rows->timeline->has_readings ? "Call paths are read less often than the heap. Between "
                                          "two readings each is drawn at the lower one."
                                        : TIMELINE_NO_READINGS;
}

/* As in the terminal, times count from the set's first process. `origin` is when that started.
 * Only the whole has the events, which the page filters. */
static struct json *describe(struct page *page, struct report *report,
                             const struct process_set *set) {
    if (!set->is_whole && *report->selection->heap && !report_metric(report, "peak_bytes"))
        return NULL;
    struct time_range range = report->range;
    int64_t origin = history_offset(set->whole, selection_first_process(report->selection));
    report->range.from_ns = range.from_ns > origin ? range.from_ns - origin : 0;
    if (range.to_ns != INT64_MAX) report->range.to_ns -= origin;
    bool has_room = set->larger < MIN_SETS_WITH_PATHS ||
                    set->larger * report->profile->paths.nodes.count < MAX_SETS_TIMES_NODES;
    struct timeline_rows *rows =
        timeline_rows_new(report, has_room ? LARGEST_PATHS : 0, GROWING_ROWS);
    const struct timeline *timeline = rows->timeline;
    struct json *entry =
        JSON_OBJECT({"origin", json_integer(origin)}, {"hasHeap", json_bool(timeline->has_heap)},
                    {"hasReadings", json_bool(timeline->has_readings)},
                    {"hasResident", json_bool(timeline->has_resident)},
                    {"remark", json_text(remark_on_paths(report, rows, has_room))});
    add_points(page, report, rows, entry);
    add_counters(report->profile, timeline, entry);
    add_kills(rows, entry);
    timeline_page_tables(report, timeline, entry);
    if (has_room && report_metric(report, "peak_bytes"))
        json_set(entry, "growth", growth_page(page, report, rows));
    if (set->is_whole) {
        add_events(timeline, entry);
        json_set(entry, "byProcess", json_text(TIMELINE_BY_PROCESS));
        json_set(entry, "ignoresThreads", json_bool(timeline_ignores_threads(set->whole)));
    }
    timeline_rows_free(rows);
    report->range = range;
    return entry;
}

struct json *timelines_page(struct page *page, struct report *report) {
    return page_by_process_set(page, report, describe, NULL);
}

struct json *range_page(struct page *page, struct report *report) {
    (void)page;
    struct time_range range = report->range;
    if (!range.from_ns && range.to_ns == INT64_MAX) return NULL;
    return JSON_ARRAY(json_integer(range.from_ns), json_integer(range.to_ns));
}
