/* chrome.c: the timeline in the JSON of Chrome's trace events, for Perfetto and chrome://tracing.
 */
#include "base/json.h"
#include "base/text.h"
#include "export/export.h"
#include "features/time/trace.h"
#include "features/timeline/timeline.h"
#include "model/attribution/folding.h"

enum {
    DIGITS = 15, /* of a real; more would show the error of its binary fraction */
    LARGEST_PATHS = 8,
    MAX_PROCESSES_WITH_PATHS = 16,
    PID_BITS = 22, /* Linux has no more; the bits above tell hosts apart */
    MAX_HOSTS = 1 << (31 - PID_BITS),
};

#define PID_OF_THE_SUM INT32_MAX

struct trace {
    const struct selection *selection;
    struct json_stream json;
    size_t written;
    struct idmap hosts;
    struct folding *folding;
};

static struct json *microseconds(double ns) { return json_rounded(ns / 1000, DIGITS); }

/* Adds the fields that every event has to `event`, writes it and frees it. */
static void put_event(struct trace *trace, const char *phase, const char *name, int64_t pid,
                      int64_t time_ns, struct json *event) {
    json_set(event, "ph", json_text(phase));
    json_set(event, "name", json_text(name));
    json_set(event, "pid", json_integer(pid));
    if (!json_get(event, "tid")) json_set(event, "tid", json_integer(pid));
    if (!json_get(event, "cat")) json_set(event, "cat", json_text("cairn"));
    json_set(event, "ts", microseconds(time_ns));
    json_put(&trace->json, NULL, event);
    trace->written++;
}

static int64_t id_on_host(struct trace *trace, const struct process *process, uint32_t id) {
    uint32_t host = idmap_add(&trace->hosts, (uintptr_t)process->host, trace->hosts.count);
    return (int64_t)(host % MAX_HOSTS) << PID_BITS | id;
}

static int64_t pid_of(struct trace *trace, uint32_t index) {
    const struct process *process = &trace->selection->profile->processes.items[index];
    return id_on_host(trace, process, process->record.pid);
}

/* The stand-in for all threads past the limit has no id of its own. */
static int64_t tid_of(struct trace *trace, uint32_t index) {
    const struct profile *profile = trace->selection->profile;
    const struct thread *thread = &profile->threads.items[index];
    return id_on_host(trace, &profile->processes.items[thread->process], thread->record.tid);
}

static void put_name(struct trace *trace, const char *kind, int64_t pid, int64_t tid,
                     const char *name) {
    put_event(trace, "M", kind, pid, 0,
              JSON_OBJECT({"cat", json_text("__metadata")}, {"tid", json_integer(tid)},
                          {"args", JSON_OBJECT({"name", json_text(name)})}));
}

static void put_names(struct trace *trace) {
    const struct profile *profile = trace->selection->profile;
    for (uint32_t i = 0; i < profile->processes.count; i++)
        if (trace->selection->processes[i])
            put_name(trace, "process_name", pid_of(trace, i), pid_of(trace, i),
                     profile->processes.items[i].command);
    for (uint32_t i = 0; i < profile->threads.count; i++) {
        const struct thread *thread = &profile->threads.items[i];
        if (trace->selection->threads[i] && thread->record.members)
            put_name(trace, "thread_name", pid_of(trace, thread->process), tid_of(trace, i),
                     thread->record.flags & THREAD_GROUP ? "other threads" : thread->name);
    }
}

/* `values` has one for each point. A counter keeps its value, so only changes are written. */
static void put_counter(struct trace *trace, const struct timeline *timeline, int64_t pid,
                        const char *name, const char *unit, const int64_t *values) {
    size_t count = timeline->points.count;
    for (size_t i = 0; i < count; i++)
        if (!i || i == count - 1 || values[i] != values[i - 1])
            put_event(trace, "C", name, pid, timeline->points.items[i].time_ns,
                      JSON_OBJECT({"args", JSON_OBJECT({unit, json_integer(values[i])})}));
}

static char *path_name(struct trace *trace, const struct timeline_path *path, size_t rank) {
    const struct profile *profile = trace->selection->profile;
    if (!trace->folding) trace->folding = folding_new(profile, FOLD_STANDARD, &fold_defaults);
    uint32_t site = trace->folding->sites[path->path];
    char *name = text_format("path %zu: %s", rank, path_function(profile, site)->name);
    if (path_parent(profile, site))
        text_append(&name, " < %s", path_function(profile, path_parent(profile, site))->name);
    return name;
}

static void put_memory(struct trace *trace, const struct timeline *timeline, int64_t pid) {
    const struct timeline_point *points = timeline->points.items;
    size_t count = timeline->points.count;
    int64_t *values = xcalloc(count, sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = points[i].resident;
    if (timeline->has_resident) put_counter(trace, timeline, pid, "resident", "bytes", values);
    if (timeline->has_heap) {
        for (size_t i = 0; i < count; i++) values[i] = points[i].heap;
        put_counter(trace, timeline, pid, "heap", "bytes", values);
    }
    if (timeline->has_readings) {
        /* A point has the rate before it, and a counter's value holds after it. */
        for (size_t i = 0; i < count; i++) {
            double rate = i + 1 < count ? points[i + 1].bytes_per_second + 0.5 : 0;
            values[i] = rate < 0x1p62 ? (int64_t)rate : INT64_MAX;
        }
        put_counter(trace, timeline, pid, "allocation rate", "bytes per second", values);
    }
    free(values);
    for (size_t i = 0; i < timeline->paths.count; i++) {
        char *name = path_name(trace, &timeline->paths.items[i], i + 1);
        put_counter(trace, timeline, pid, name, "bytes", timeline->paths.items[i].bytes);
        free(name);
    }
}

static struct json *describe_timed(struct trace *trace, const struct timeline_event *timed) {
    struct json *args = JSON_OBJECT({"domain", json_text(timed->domain)});
    if (timed->unfinished && timed->kind != TIMED_PHASE)
        json_set(args, "unfinished", json_bool(true));
    return JSON_OBJECT({"cat", json_text(timeline_kind_name(timed->kind))},
                       {"tid", json_integer(tid_of(trace, timed->thread))}, {"args", args});
}

static void put_timed(struct trace *trace, const struct timeline_event *timed) {
    int64_t pid = pid_of(trace, timed->process);
    struct json *event = describe_timed(trace, timed);
    const struct thread *thread = &trace->selection->profile->threads.items[timed->thread];
    if (timed->kind == TIMED_MARKER) {
        json_set(event, "s", json_text("p"));
        /* As Chrome spells it; its own reader ignores "i". */
        put_event(trace, "I", timed->name, pid, timed->start_ns, event);
    } else if (timed->kind == TIMED_TASK && !(thread->record.flags & THREAD_GROUP)) {
        json_set(event, "dur", microseconds(timed->end_ns - timed->start_ns));
        put_event(trace, "X", timed->name, pid, timed->start_ns, event);
    } else { /* these need not nest, so each gets an id, and a track apart from the threads' */
        struct json *end = describe_timed(trace, timed);
        json_set(event, "id", json_take_text(text_format("0x%zx", trace->written)));
        json_set(end, "id", json_take_text(text_format("0x%zx", trace->written)));
        put_event(trace, "b", timed->name, pid, timed->start_ns, event);
        put_event(trace, "e", timed->name, pid, timed->end_ns, end);
    }
}

static void put_events(struct trace *trace, const struct timeline *timeline) {
    VEC_EACH(event, timeline->events) put_timed(trace, event);
    VEC_EACH(counter, timeline->counters) {
        /* Not "cairn", so that a counter of the program's can be told from ours of that name. */
        const char *category = *counter->domain ? counter->domain : "counter";
        VEC_EACH(value, counter->values)
            put_event(
                trace, "C", counter->name, pid_of(trace, counter->process), value->time_ns,
                JSON_OBJECT({"cat", json_text(category)},
                            {"args", JSON_OBJECT({"value", json_rounded(value->value, DIGITS)})}));
    }
}

struct call_writer {
    struct trace *trace;
    int64_t pid, offset_ns;
    uint32_t named_thread;
};

/* On a track beside the thread's own, whose tasks need not nest with its calls. */
static void put_call(void *context, const struct traced_call *call) {
    enum { CALLS_TRACK = 1 << 30 };
    struct call_writer *writer = context;
    const struct profile *profile = writer->trace->selection->profile;
    int64_t tid = tid_of(writer->trace, call->thread) ^ CALLS_TRACK;
    if (writer->named_thread != call->thread) {
        const struct thread *thread = &profile->threads.items[call->thread];
        char *name = text_format("calls of %s %u", thread->name, thread->record.tid);
        put_name(writer->trace, "thread_name", writer->pid, tid, name);
        free(name);
        writer->named_thread = call->thread;
    }
    put_event(writer->trace, "X", profile->functions.items[call->function].name, writer->pid,
              writer->offset_ns + call->start_ns,
              JSON_OBJECT({"cat", json_text("call")}, {"tid", json_integer(tid)},
                          {"dur", microseconds(call->end_ns - call->start_ns)}));
}

static void put_processes(struct trace *trace) {
    const struct selection *selection = trace->selection;
    size_t count = selection->profile->processes.count;
    size_t selected = 0;
    for (size_t i = 0; i < count; i++) selected += selection->processes[i];
    bool *only = xcalloc(count, sizeof *only);
    struct timeline_options options = {
        .processes = only, .paths = selected <= MAX_PROCESSES_WITH_PATHS ? LARGEST_PATHS : 0};
    for (uint32_t i = 0; i < count && !ferror(trace->json.out); i++) {
        if (!selection->processes[i]) continue;
        only[i] = true;
        struct timeline *timeline = timeline_new(selection, &options);
        put_memory(trace, timeline, pid_of(trace, i));
        put_events(trace, timeline);
        trace_each_call(
            selection, &selection->profile->processes.items[i], put_call,
            &(struct call_writer){trace, pid_of(trace, i), timeline->start_ns, UINT32_MAX});
        timeline_free(timeline);
        only[i] = false;
    }
    free(only);
    if (selected < 2) return;
    struct timeline *sum =
        timeline_new(selection, &(struct timeline_options){.paths = LARGEST_PATHS});
    put_name(trace, "process_name", PID_OF_THE_SUM, PID_OF_THE_SUM, "all processes");
    put_memory(trace, sum, PID_OF_THE_SUM);
    timeline_free(sum);
}

static bool write_chrome(const struct export_request *request, struct error *err) {
    (void)err;
    struct trace trace = {.selection = request->selection,
                          .json = {.out = request->out, .compact = true}};
    json_begin_object(&trace.json, NULL);
    json_put(&trace.json, "displayTimeUnit", json_text("ms"));
    json_begin_array(&trace.json, "traceEvents");
    put_names(&trace);
    put_processes(&trace);
    json_end(&trace.json);
    json_end(&trace.json);
    idmap_free(&trace.hosts);
    if (trace.folding) folding_free(trace.folding);
    return true;
}

const struct export_format export_chrome = {
    "chrome", "memory over time, tasks and markers, for Perfetto", EXPORT_TEXT, write_chrome};
