/* tasks.c: ITT's tasks, frames, regions, events and markers. Times on a clock of the program's own
 * are not converted: such a call counts when it is made. */
#include "runtime/base/counters.h"
#include "runtime/core/samples.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/itt/collector.h"
#include "runtime/unwind/frames.h"

enum { MAX_EVENTS = 4096 };

typedef unsigned long long timestamp;
typedef const struct itt_domain *domain_handle;
typedef const struct itt_string *string_handle;

static void push_task(const struct itt_call *call, cairn_frame frame, struct timed_record fields) {
    struct itt_thread *thread = call->thread;
    if (thread->task_depth++ >= COUNT_OF(thread->tasks)) {
        counter_add(COUNTER_TASKS_TOO_DEEP, 1);
        return;
    }
    struct itt_task *task = &thread->tasks[thread->task_depth - 1];
    *task = (struct itt_task){0};
    if (thread->is_ignored) return;
    task->has_frame = sample_push_frame_from(call->tc, frame, &call->caller);
    task->span = span_begin(fields);
}

static void begin_named(const struct itt_call *call, domain_handle domain, string_handle text) {
    struct name *name = itt_string_name(text);
    push_task(call, name_frame(name), span_fields(TIMED_TASK, name, itt_domain_name(domain)));
}

static void begin_function(const struct itt_call *call, domain_handle domain, void *function) {
    const struct code_frame *code =
        function ? code_frame_at(&call->tc->walker.machine, (uintptr_t)function, false) : NULL;
    if (!code) {
        begin_named(call, domain, NULL);
        return;
    }
    struct timed_record fields = span_fields(TIMED_TASK, NULL, itt_domain_name(domain));
    fields.node = call_tree_child(CAIRN_ROOT, code->id);
    push_task(call, code->id, fields);
}

static void pop_task(const struct itt_call *call) {
    struct itt_thread *thread = call->thread;
    if (--thread->task_depth >= COUNT_OF(thread->tasks)) return;
    if (thread->tasks[thread->task_depth].has_frame) cairn_pop_frame();
    span_end(&thread->tasks[thread->task_depth].span);
}

void itt_abandon_tasks(const struct itt_call *call) {
    counter_add(COUNTER_ITT_UNPAIRED, call->thread->task_depth);
    call->thread->task_depth = smaller(call->thread->task_depth, COUNT_OF(call->thread->tasks));
    while (call->thread->task_depth) pop_task(call);
}

static void task_begin(domain_handle domain, struct itt_id id, struct itt_id parent,
                       string_handle name) {
    (void)id, (void)parent;
    ITT_RECORD(call) begin_named(&call, domain, name);
}

static void task_begin_ex(domain_handle domain, void *clock, timestamp time, struct itt_id id,
                          struct itt_id parent, string_handle name) {
    (void)clock, (void)time, (void)id, (void)parent;
    ITT_RECORD(call) begin_named(&call, domain, name);
}

static void task_begin_fn(domain_handle domain, struct itt_id id, struct itt_id parent,
                          void *function) {
    (void)id, (void)parent;
    ITT_RECORD(call) begin_function(&call, domain, function);
}

static void task_begin_fn_ex(domain_handle domain, void *clock, timestamp time, struct itt_id id,
                             struct itt_id parent, void *function) {
    (void)clock, (void)time, (void)id, (void)parent;
    ITT_RECORD(call) begin_function(&call, domain, function);
}

static void task_end(void) {
    ITT_RECORD(call) {
        if (call.thread->task_depth)
            pop_task(&call);
        else
            counter_add(COUNTER_ITT_UNPAIRED, 1);
    }
}

static struct span_key key_of(enum timed_kind kind, domain_handle domain, const struct itt_id *id) {
    struct span_key key = {itt_domain_name(domain), {kind}};
    for (size_t i = 0; id && i < COUNT_OF(id->words); i++) key.words[i + 1] = id->words[i];
    return key;
}

static void task_begin_overlapped(domain_handle domain, struct itt_id id, struct itt_id parent,
                                  string_handle name) {
    (void)parent;
    ITT_RECORD(call)
    spans_open(key_of(TIMED_OVERLAPPED, domain, &id),
               span_fields(TIMED_OVERLAPPED, itt_string_name(name), itt_domain_name(domain)));
}

static void task_end_overlapped(domain_handle domain, struct itt_id id) {
    ITT_RECORD(call) spans_close(key_of(TIMED_OVERLAPPED, domain, &id));
}

static void task_begin_overlapped_ex(domain_handle domain, void *clock, timestamp time,
                                     struct itt_id id, struct itt_id parent, string_handle name) {
    (void)clock, (void)time;
    task_begin_overlapped(domain, id, parent, name);
}

static void task_end_overlapped_ex(domain_handle domain, void *clock, timestamp time,
                                   struct itt_id id) {
    (void)clock, (void)time;
    task_end_overlapped(domain, id);
}

static struct timed_record frame_fields(domain_handle domain) {
    return span_fields(TIMED_FRAME, itt_domain_name(domain), itt_domain_name(domain));
}

static void frame_begin_v3(domain_handle domain, const struct itt_id *id) {
    ITT_RECORD(call) spans_open(key_of(TIMED_FRAME, domain, id), frame_fields(domain));
}

static void frame_end_v3(domain_handle domain, const struct itt_id *id) {
    ITT_RECORD(call) spans_close(key_of(TIMED_FRAME, domain, id));
}

static void frame_begin(domain_handle domain) { frame_begin_v3(domain, NULL); }
static void frame_end(domain_handle domain) { frame_end_v3(domain, NULL); }

static timestamp get_timestamp(void) { return os_monotonic_ns(); }

/* A time that is not in this process's past, such as all ones, means now. */
static uint64_t time_in_process(timestamp time, uint64_t now_ns) {
    return smaller(time - storage_process()->start_monotonic_ns, now_ns);
}

static void frame_submit_v3(domain_handle domain, const struct itt_id *id, timestamp begin,
                            timestamp end) {
    (void)id;
    ITT_RECORD(call) {
        struct timed_record fields = frame_fields(domain);
        fields.end_ns = larger(time_in_process(end, fields.start_ns), 1);
        fields.start_ns = time_in_process(begin, fields.end_ns);
        span_begin(fields);
    }
}

static void marker(domain_handle domain, struct itt_id id, string_handle name) {
    (void)id;
    ITT_RECORD(call) spans_mark(itt_string_name(name), itt_domain_name(domain));
}

static void marker_ex(domain_handle domain, void *clock, timestamp time, struct itt_id id,
                      string_handle name) {
    (void)clock, (void)time;
    marker(domain, id, name);
}

/* The older events are known by a number, which is an index here plus one. */
static struct name *events[MAX_EVENTS] SPARSE;

static int event_create(const char *text, int length) {
    struct name *name = name_of_bytes(text, length > 0 ? (size_t)length : SIZE_MAX);
    for (int i = 0; i < MAX_EVENTS; i++) {
        struct name *there = NULL;
        if (COMPARE_SWAP(events[i], there, name) || there == name) return i + 1;
    }
    counter_add(COUNTER_ANNOTATIONS_DROPPED, 1);
    return 0;
}

static struct name *event_name(int event) {
    struct name *name = event > 0 && event <= MAX_EVENTS ? LOAD_ACQUIRE(events[event - 1]) : NULL;
    return name ? name : name_of(NULL);
}

static struct span_key event_key(const struct itt_call *call, int event) {
    return (struct span_key){call->thread, {0, (unsigned)event}};
}

static int event_start(int event) {
    ITT_RECORD(call)
    spans_open(event_key(&call, event), span_fields(TIMED_OVERLAPPED, event_name(event), NULL));
    return 0;
}

static int event_end(int event) {
    ITT_RECORD(call) spans_close(event_key(&call, event));
    return 0;
}

const struct itt_function itt_task_functions[] = {
    ITT_FUNCTION(task_begin),
    ITT_FUNCTION(task_begin_ex),
    ITT_FUNCTION(task_begin_fn),
    ITT_FUNCTION(task_begin_fn_ex),
    ITT_FUNCTION(task_end),
    ITT_ALIAS(task_end_ex, task_end),
    ITT_FUNCTION(task_begin_overlapped),
    ITT_FUNCTION(task_end_overlapped),
    ITT_FUNCTION(task_begin_overlapped_ex),
    ITT_FUNCTION(task_end_overlapped_ex),
    ITT_ALIAS(region_begin, task_begin_overlapped),
    ITT_ALIAS(region_end, task_end_overlapped),
    ITT_FUNCTION(frame_begin_v3),
    ITT_FUNCTION(frame_end_v3),
    ITT_FUNCTION(frame_submit_v3),
    ITT_ALIAS(frame_create, itt_domain_create),
    ITT_FUNCTION(frame_begin),
    ITT_FUNCTION(frame_end),
    ITT_FUNCTION(get_timestamp),
    ITT_FUNCTION(marker),
    ITT_FUNCTION(marker_ex),
    ITT_FUNCTION(event_create),
    ITT_FUNCTION(event_start),
    ITT_FUNCTION(event_end),
    {0},
};
