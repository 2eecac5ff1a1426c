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

static void add_points(struct page *page, const struct timeline *timeline, json_t *entry) {
    enum { TIME, HEAP, RESIDENT, RATE, SERIES };
    static const char *const keys[SERIES] = {"times", "heap", "resident", "rate"};
    struct packed series[SERIES] = {0};
    VEC_EACH(point, timeline->points) {
        packed_add(&series[TIME], point->time_ns);
        packed_add(&series[HEAP], point->heap);
        packed_add(&series[RESIDENT], point->resident);
        packed_add(&series[RATE], (int64_t)fmin(fmax(point->bytes_per_second, 0), 0x1p62));
    }
    for (size_t i = 0; i < SERIES; i++)
        json_object_set_new(entry, keys[i], page_column(page, &series[i]));
}

static void add_paths(struct page *page, struct report *report, const struct timeline *timeline,
                      json_t *entry) {
    json_t *paths = page_list(entry, "shares");
    VEC_EACH(path, timeline->paths) {
        struct packed bytes = {0};
        for (size_t i = 0; i < timeline->points.count; i++) packed_add(&bytes, path->bytes[i]);
        json_array_append_new(
            paths, json_pack("{so so}", "path",
                             page_path(page, report, report_library_folding(report), path->path),
                             "bytes", page_column(page, &bytes)));
    }
}

/* Phases and markers come first, in case there is no room for every task. */
static void add_events(const struct timeline *timeline, json_t *entry) {
    json_t *events = page_list(entry, "events");
    for (int minor = 0; minor <= 1; minor++) {
        VEC_EACH(event, timeline->events) {
            if ((event->kind > TIMED_MARKER) != minor || json_array_size(events) >= MAX_EVENTS)
                continue;
            json_array_append_new(
                events, json_pack("{ss so sI sI sI}", "kind", timeline_kind_name(event->kind),
                                  "name", json_text(event->name ? event->name : ""), "start",
                                  (json_int_t)event->start_ns, "end", (json_int_t)event->end_ns,
                                  "thread", (json_int_t)event->thread));
        }
    }
    uint64_t omitted =
        timeline->events_overwritten + timeline->events.count - json_array_size(events);
    json_object_set_new(entry, "eventsOmitted", json_integer((json_int_t)omitted));
}

static void add_counters(const struct timeline *timeline, json_t *entry) {
    json_t *counters = page_list(entry, "counters");
    size_t omitted =
        timeline->counters.count > MAX_COUNTERS ? timeline->counters.count - MAX_COUNTERS : 0;
    json_object_set_new(entry, "countersOmitted", json_integer((json_int_t)omitted));
    VEC_EACH(counter, timeline->counters) {
        if (json_array_size(counters) == MAX_COUNTERS) break;
        json_t *values = json_array();
        VEC_EACH(value, counter->values)
            if (isfinite(value->value))
                json_array_append_new(values,
                                      json_pack("[If]", (json_int_t)value->time_ns, value->value));
        json_array_append_new(
            counters, json_pack("{so so}", "name", json_text(counter->name), "values", values));
    }
}

/* `kept` is NULL for the whole selection, which alone has the events: the page filters them. */
static void add_timeline(struct page *page, struct report *report, json_t *list, const bool *kept) {
    struct timeline *timeline =
        timeline_new(report->selection, &(struct timeline_options){kept, LARGEST_PATHS});
    json_t *entry = json_pack("{sb sb sb sI}", "hasHeap", timeline->has_heap, "hasReadings",
                              timeline->has_readings, "hasResident", timeline->has_resident, "peak",
                              (json_int_t)timeline->peak);
    json_t *processes = page_list(entry, "processes");
    for (size_t i = 0; i < report->profile->processes.count; i++)
        if (report->selection->processes[i] && (!kept || kept[i]))
            json_array_append_new(processes, json_integer((json_int_t)i));
    add_points(page, timeline, entry);
    add_paths(page, report, timeline, entry);
    add_counters(timeline, entry);
    if (!kept) add_events(timeline, entry);
    json_array_append_new(list, entry);
    timeline_free(timeline);
}

/* A timeline for each of the largest groups of selected processes that have equal keys. */
static void add_groups(struct page *page, struct report *report, json_t *list, size_t most,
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

json_t *timelines_page(struct page *page, struct report *report) {
    json_t *list = json_array();
    add_timeline(page, report, list, NULL);
    if (*report->selection->heap) return list;
    add_groups(page, report, list, MAX_HOSTS, by_host);
    add_groups(page, report, list, MAX_PROCESSES, by_rank);
    add_groups(page, report, list, MAX_PROCESSES, by_itself);
    return list;
}
