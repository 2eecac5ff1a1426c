/* events.c: the phases, markers, spans and counters that programs reported. */
#include <math.h>

#include "base/bytes.h"
#include "features/timeline/builder.h"

const char *timeline_kind_name(enum timed_kind kind) {
    static const char *const names[TIMED_KINDS] = {[TIMED_PHASE] = "phase",
                                                   [TIMED_MARKER] = "marker",
                                                   [TIMED_TASK] = "task",
                                                   [TIMED_OVERLAPPED] = "overlapped",
                                                   [TIMED_FRAME] = "frame"};
    return names[kind];
}

/* A destructor may report something after its process's end was stamped. */
static int64_t time_in(const struct member *member, uint64_t ns) {
    int64_t end_ns = member->history.end_ns;
    return member->offset_ns + (history_time(ns) < end_ns ? history_time(ns) : end_ns);
}

static struct timeline_event event_from(const struct member *member,
                                        const struct timed_record *record) {
    const struct process *process = member->history.process;
    bool unfinished = record->kind != TIMED_MARKER && !record->end_ns;
    struct timeline_event event = {
        .kind = record->kind,
        .name = image_string(process->image, record->name),
        .domain = image_string(process->image, record->domain),
        .start_ns = time_in(member, record->start_ns),
        .end_ns = time_in(member, unfinished ? UINT64_MAX : record->end_ns),
        .thread = process_thread(process, record->thread),
        .unfinished = unfinished,
    };
    if (event.kind == TIMED_MARKER || event.end_ns < event.start_ns) event.end_ns = event.start_ns;
    return event;
}

static void add_events(struct timeline *timeline, const struct member *member,
                       const struct selection *selection, uint32_t process) {
    size_t count;
    const struct timed_record *records =
        IMAGE_RECORDS(member->history.process->image, TABLE_TIMED, &count);
    uint64_t made[TIMED_KINDS] = {0};
    uint64_t kept[TIMED_KINDS] = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t kind = records[i].kind;
        if (!kind || kind >= TIMED_KINDS) continue;
        kept[kind]++;
        if (records[i].serial >= made[kind]) made[kind] = records[i].serial + 1;
        struct timeline_event event = event_from(member, &records[i]);
        event.process = process;
        uint32_t path = process_path(member->history.process, records[i].node);
        if (path) event.name = path_function(selection->profile, path)->name;
        if (kind == TIMED_PHASE || selection->threads[event.thread])
            VEC_PUSH(timeline->events, event);
    }
    for (size_t kind = 0; kind < TIMED_KINDS; kind++)
        if (made[kind] > kept[kind]) timeline->events_overwritten += made[kind] - kept[kind];
}

static void add_counters(struct timeline *timeline, const struct member *member, uint32_t process) {
    struct image *image = member->history.process->image;
    size_t count;
    const struct user_counter_record *user_counters =
        IMAGE_RECORDS(image, TABLE_USER_COUNTERS, &count);
    for (size_t g = 0; g < count; g++) {
        const struct user_counter_record *user_counter = &user_counters[g];
        struct timeline_counter counter = {.name = image_string(image, user_counter->name),
                                           .domain = image_string(image, user_counter->domain),
                                           .process = process};
        int64_t before = 0;
        for (size_t i = 0; user_counter->name && i < user_counter->count && i < USER_COUNTER_POINTS;
             i++) {
            int64_t time_ns = time_in(member, user_counter->points[i].time_ns);
            if (time_ns < before || !isfinite(user_counter->points[i].value)) continue;
            VEC_PUSH(counter.values,
                     (struct timeline_value){time_ns, user_counter->points[i].value});
            before = time_ns;
        }
        if (counter.values.count) VEC_PUSH(timeline->counters, counter);
    }
}

static int by_start(const void *left, const void *right) {
    const struct timeline_event *a = left;
    const struct timeline_event *b = right;
    if (a->start_ns != b->start_ns) return a->start_ns < b->start_ns ? -1 : 1;
    return ORDER(b->end_ns, a->end_ns);
}

void timeline_add_events(struct timeline *timeline, const struct members *members,
                         const struct selection *selection) {
    VEC_EACH(member, *members) {
        add_events(timeline, member, selection, member->process);
        add_counters(timeline, member, member->process);
    }
    VEC_SORT(timeline->events, by_start);
}

static int by_total(const void *left, const void *right) {
    const struct span_total *a = left;
    const struct span_total *b = right;
    return ORDER(b->total_ns, a->total_ns);
}

struct span_totals timeline_span_totals(const struct timeline *timeline, struct time_range range) {
    struct span_totals totals = {0};
    struct interned names = {0};
    struct idmap by_name = {0};
    VEC_EACH(event, timeline->events) {
        if (!timeline_is_span(event) || !timeline_overlaps(event, range)) continue;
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

int64_t timeline_heap_during(const struct timeline *timeline, const struct timeline_event *event) {
    int64_t most = 0;
    VEC_EACH(point, timeline->points) {
        if (point->time_ns > event->end_ns) break;
        if (point->time_ns <= event->start_ns || point->heap > most) most = point->heap;
    }
    return most;
}

char *timeline_span_name(const struct timeline_event *event) {
    if (!*event->domain || strcmp(event->domain, event->name) == 0) return xstrdup(event->name);
    return concat(event->name, " (", event->domain, ")", NULL);
}
