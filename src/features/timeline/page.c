/* page.c: a heap over time: for the whole selection, each host, and the largest processes. */
#include <math.h>

#include "features/timeline/feature.h"

enum {
    LARGEST_PATHS = 7,
    MAX_HOSTS = 16,
    MAX_PROCESSES = 32,
    MAX_EVENTS = 5000,
    MAX_COUNTERS = 16
};

static void add_points(struct page *page, const struct timeline *timeline, struct json *entry) {
    enum { TIME, HEAP, RESIDENT, RATE, SERIES };
    static const char *const keys[SERIES] = {"times", "heap", "resident", "rate"};
    struct packed series[SERIES] = {0};
    VEC_EACH(point, timeline->points) {
        packed_add(&series[TIME], point->time_ns);
        packed_add(&series[HEAP], point->heap);
        packed_add(&series[RESIDENT], point->resident);
        packed_add(&series[RATE], (int64_t)fmin(fmax(point->bytes_per_second, 0), 0x1p62));
    }
    for (size_t i = 0; i < SERIES; i++) json_set(entry, keys[i], page_column(page, &series[i]));
}

static void add_paths(struct page *page, struct report *report, const struct timeline *timeline,
                      struct json *entry) {
    struct json *paths = json_set_array(entry, "shares");
    VEC_EACH(path, timeline->paths) {
        struct packed bytes = {0};
        for (size_t i = 0; i < timeline->points.count; i++) packed_add(&bytes, path->bytes[i]);
        struct json *place = page_path(page, report, report_library_folding(report), path->path);
        json_append(paths, JSON_OBJECT({"path", place}, {"bytes", page_column(page, &bytes)}));
    }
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
                                            {"thread", json_integer(event->thread)}));
        }
    }
    uint64_t omitted = timeline->events_overwritten + timeline->events.count - json_count(events);
    json_set(entry, "eventsOmitted", json_integer(omitted));
}

static void add_counters(const struct timeline *timeline, struct json *entry) {
    struct json *counters = json_set_array(entry, "counters");
    VEC_EACH(counter, timeline->counters) {
        if (json_count(counters) == MAX_COUNTERS) break;
        struct json *values = json_array();
        VEC_EACH(value, counter->values)
            json_append(values, JSON_ARRAY(json_integer(value->time_ns), json_real(value->value)));
        json_append(counters, JSON_OBJECT({"name", json_text(counter->name)}, {"values", values}));
    }
    json_set(entry, "countersOmitted",
             json_integer(timeline->counters.count - json_count(counters)));
}

/* `kept` is NULL for the whole selection, which alone has the events: the page filters them. */
static void add_timeline(struct page *page, struct report *report, struct json *list,
                         const bool *kept) {
    struct timeline *timeline =
        timeline_new(report->selection, &(struct timeline_options){kept, LARGEST_PATHS});
    struct json *entry = JSON_OBJECT({"hasHeap", json_bool(timeline->has_heap)},
                                     {"hasReadings", json_bool(timeline->has_readings)},
                                     {"hasResident", json_bool(timeline->has_resident)},
                                     {"peak", json_integer(timeline->peak)});
    struct json *processes = json_set_array(entry, "processes");
    for (size_t i = 0; i < report->profile->processes.count; i++)
        if (report->selection->processes[i] && (!kept || kept[i]))
            json_append(processes, json_integer(i));
    add_points(page, timeline, entry);
    add_paths(page, report, timeline, entry);
    add_counters(timeline, entry);
    if (!kept) add_events(timeline, entry);
    json_append(list, entry);
    timeline_free(timeline);
}

/* A timeline for each of the largest groups of selected processes that have equal keys. */
static void add_groups(struct page *page, struct report *report, struct json *list, size_t most,
                       uint64_t (*key)(const struct process *)) {
    const struct process *processes = report->profile->processes.items;
    size_t count = report->profile->processes.count;
    struct idmap rows = {0};
    struct ranking groups = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (!report->selection->processes[i]) continue;
        uint32_t row = idmap_add(&rows, key(&processes[i]), (uint32_t)groups.count);
        if (row >= groups.count) VEC_PUSH(groups, (struct ranked){i, 0});
        groups.items[row].value += (int64_t)(processes[i].record.resident_peak >> 20);
    }
    ranking_sort(&groups);
    bool *kept = xcalloc(count, sizeof *kept);
    for (size_t g = 0; groups.count > 1 && g < groups.count && g < most; g++) {
        for (size_t i = 0; i < count; i++)
            kept[i] = report->selection->processes[i] &&
                      key(&processes[i]) == key(&processes[groups.items[g].row]);
        add_timeline(page, report, list, kept);
    }
    free(kept);
    idmap_free(&rows);
    VEC_FREE(groups);
}

static uint64_t by_host(const struct process *process) { return (uintptr_t)process->host; }
static uint64_t by_rank(const struct process *process) { return (uint32_t)process->record.rank; }
static uint64_t by_itself(const struct process *process) { return (uintptr_t)process; }

struct json *timelines_page(struct page *page, struct report *report) {
    struct json *list = json_array();
    add_timeline(page, report, list, NULL);
    if (*report->selection->heap) return list;
    add_groups(page, report, list, MAX_HOSTS, by_host);
    add_groups(page, report, list, MAX_PROCESSES, by_rank);
    add_groups(page, report, list, MAX_PROCESSES, by_itself);
    return list;
}
