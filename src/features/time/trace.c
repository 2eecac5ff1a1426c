#include "features/time/trace.h"

#include "base/bytes.h"
#include "format/records/trace.h"

struct moment {
    uint32_t thread, path;
    enum trace_kind kind;
    int64_t time_ns;
};

struct tracer {
    const struct profile *profile;
    void (*visit)(void *context, const struct traced_call *call);
    void *context;
    VEC(struct traced_call) open; /* outermost first */
    VEC(uint32_t) functions;      /* of one path, innermost first */
};

static int by_thread_and_time(const void *left, const void *right) {
    const struct moment *a = left;
    const struct moment *b = right;
    return a->thread != b->thread ? ORDER(a->thread, b->thread) : ORDER(a->time_ns, b->time_ns);
}

static int by_value(const void *left, const void *right) {
    return ORDER(*(const int64_t *)left, *(const int64_t *)right);
}

/* The median gap between samples. */
static int64_t usual_period(const struct moment *moments, size_t count) {
    enum { DEFAULT_NS = 1000000 };
    VEC(int64_t) gaps = {0};
    for (size_t i = 1; i < count; i++)
        if (moments[i - 1].thread == moments[i].thread && moments[i - 1].kind == TRACE_SAMPLE &&
            moments[i].kind == TRACE_SAMPLE)
            VEC_PUSH(gaps, moments[i].time_ns - moments[i - 1].time_ns);
    if (!gaps.count) return DEFAULT_NS;
    VEC_SORT(gaps, by_value);
    int64_t median = gaps.items[gaps.count / 2];
    VEC_FREE(gaps);
    return median;
}

/* Ends the open calls that are not on the path, and opens the rest of it. */
static void move_to(struct tracer *tracer, uint32_t thread, uint32_t path, int64_t time_ns) {
    tracer->functions.count = 0;
    for (; path; path = path_parent(tracer->profile, path))
        VEC_PUSH(tracer->functions, path_frame(tracer->profile, path)->function);
    size_t depth = tracer->functions.count;
    size_t same = 0;
    while (same < depth && same < tracer->open.count &&
           tracer->open.items[same].function == tracer->functions.items[depth - 1 - same])
        same++;
    while (tracer->open.count > same) {
        struct traced_call *call = &tracer->open.items[--tracer->open.count];
        call->end_ns = time_ns;
        tracer->visit(tracer->context, call);
    }
    for (; same < depth; same++)
        VEC_PUSH(tracer->open, (struct traced_call){
                                   thread, tracer->functions.items[depth - 1 - same], time_ns, 0});
}

static void follow(struct tracer *tracer, const struct process *process,
                   const struct moment *moments, size_t count) {
    enum { PERIODS_TO_BRIDGE = 3 };
    int64_t period = usual_period(moments, count);
    for (const struct moment *at = moments; at < moments + count; at++) {
        move_to(tracer, at->thread, at->path, at->time_ns);
        bool is_last = at + 1 == moments + count || at[1].thread != at->thread;
        int64_t end_ns = at->time_ns + period;
        if (is_last && at->kind == TRACE_WAIT && (int64_t)process->record.end_ns > end_ns)
            end_ns = (int64_t)process->record.end_ns;
        /* A longer gap is time that no event measured. */
        if (is_last ||
            (at->kind != TRACE_WAIT && (at[1].time_ns - at->time_ns) / PERIODS_TO_BRIDGE > period))
            move_to(tracer, at->thread, 0, end_ns);
    }
}

void trace_each_call(const struct selection *selection, const struct process *process,
                     void (*visit)(void *context, const struct traced_call *call), void *context) {
    size_t count;
    const struct trace_record *records = IMAGE_RECORDS(process->image, TABLE_TRACE, &count);
    VEC(struct moment) moments = {0};
    for (size_t i = 0; i < count; i++) {
        struct moment moment = {process_thread(process, records[i].thread_and_kind / TRACE_KINDS),
                                process_path(process, records[i].node),
                                records[i].thread_and_kind % TRACE_KINDS,
                                (int64_t)(records[i].time_ns & (INT64_MAX >> 2))};
        if (moment.kind && selection->threads[moment.thread] &&
            selection->profile->threads.items[moment.thread].record.tid)
            VEC_PUSH(moments, moment);
    }
    if (!moments.count) return;
    VEC_SORT(moments, by_thread_and_time);
    struct tracer tracer = {.profile = selection->profile, .visit = visit, .context = context};
    follow(&tracer, process, moments.items, moments.count);
    VEC_FREE(tracer.open);
    VEC_FREE(tracer.functions);
    VEC_FREE(moments);
}
