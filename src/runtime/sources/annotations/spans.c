#include "runtime/sources/annotations/spans.h"

#include <string.h>

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/core/control.h"
#include "runtime/profile/storage.h"

enum { MAX_OPEN = 1024 };

static const uint32_t ring_sizes[TIMED_KINDS] = {[TIMED_PHASE] = 1 << 10,
                                                 [TIMED_MARKER] = 1 << 12,
                                                 [TIMED_TASK] = 1 << 16,
                                                 [TIMED_OVERLAPPED] = 1 << 14,
                                                 [TIMED_FRAME] = 1 << 14};

struct spans {
    struct {
        uint64_t made;
        struct timed_record **slots;
    } rings[TIMED_KINDS];
    struct annotation_lock lock; /* for the rest */
    struct span phase;
    size_t open_count;
    struct open_span {
        struct span_key key;
        struct span span;
    } open[MAX_OPEN];
};

static struct table records = TABLE(TABLE_TIMED, 32);

static void *make_spans(void *unused) {
    (void)unused;
    struct spans *spans = arena_allocate(sizeof *spans);
    for (size_t kind = 1; spans && kind < TIMED_KINDS; kind++) {
        spans->rings[kind].slots = arena_allocate(ring_sizes[kind] * sizeof(void *));
        if (!spans->rings[kind].slots) return NULL;
    }
    return spans;
}

static struct spans *this_process(void) {
    static struct per_process place;
    return per_process_state(&place, make_spans, NULL);
}

struct timed_record span_fields(enum timed_kind kind, struct name *name, struct name *domain) {
    return (struct timed_record){.kind = kind,
                                 .thread = this_thread.thread->record_id,
                                 .name = name_string(name),
                                 .domain = name_string(domain),
                                 .start_ns = storage_time_ns()};
}

static struct span store(struct timed_record fields) {
    struct spans *spans = this_process();
    struct timed_record *record = NULL;
    if (spans) {
        fields.serial = FETCH_ADD(spans->rings[fields.kind].made, 1);
        struct timed_record **slot =
            &spans->rings[fields.kind].slots[fields.serial % ring_sizes[fields.kind]];
        uint32_t id;
        if (!LOAD_ACQUIRE(*slot)) STORE_RELEASE(*slot, table_append(&records, &id));
        record = LOAD_ACQUIRE(*slot);
    }
    if (!record) {
        counter_add(COUNTER_ANNOTATIONS_DROPPED, 1);
        return (struct span){0};
    }
    struct timed_record unfinished = fields;
    unfinished.kind = 0;
    STORE_RELAXED(record->kind, 0);
    RELEASE_FENCE();
    *record = unfinished;
    STORE_RELEASE(record->kind, fields.kind);
    return (struct span){fields, record};
}

struct span span_begin(struct timed_record fields) {
    return control_is_paused() ? (struct span){0} : store(fields);
}

void span_end(const struct span *span) {
    if (!span->record) return;
    struct timed_record fields = span->fields;
    fields.end_ns = storage_time_ns();
    if (LOAD_RELAXED(span->record->serial) == fields.serial)
        STORE_RELAXED(span->record->end_ns, fields.end_ns);
    else
        store(fields); /* a long span, which the ring's many short ones have overtaken */
}

void spans_mark(struct name *name, struct name *domain) {
    span_begin(span_fields(TIMED_MARKER, name, domain));
}

static struct spans *lock_spans(void) {
    struct spans *spans = this_process();
    return spans && annotation_lock_take(&spans->lock) ? spans : NULL;
}

void spans_phase(struct name *name) {
    struct spans *spans = lock_spans();
    if (!spans) return;
    span_end(&spans->phase);
    /* Even during a pause, as the phase may go on after it. */
    spans->phase = name ? store(span_fields(TIMED_PHASE, name, NULL)) : (struct span){0};
    annotation_lock_release(&spans->lock);
}

static struct open_span *find_open(struct spans *spans, const struct span_key *key) {
    for (size_t i = spans->open_count; i--;)
        if (memcmp(&spans->open[i].key, key, sizeof *key) == 0) return &spans->open[i];
    return NULL;
}

void spans_open(struct span_key key, struct timed_record fields) {
    struct spans *spans = lock_spans();
    if (!spans) return;
    struct open_span *open = find_open(spans, &key);
    if (open) {
        counter_add(COUNTER_ITT_UNPAIRED, 1);
        span_end(&open->span);
    } else if (spans->open_count < MAX_OPEN) {
        open = &spans->open[spans->open_count++];
    } else {
        counter_add(COUNTER_ANNOTATIONS_DROPPED, 1);
    }
    if (open) *open = (struct open_span){key, span_begin(fields)};
    annotation_lock_release(&spans->lock);
}

void spans_close(struct span_key key) {
    struct spans *spans = lock_spans();
    if (!spans) return;
    struct open_span *open = find_open(spans, &key);
    if (open) {
        span_end(&open->span);
        *open = spans->open[--spans->open_count];
    } else {
        counter_add(COUNTER_ITT_UNPAIRED, 1);
    }
    annotation_lock_release(&spans->lock);
}

void spans_count_open(void) {
    const struct spans *spans = this_process();
    if (spans) counter_add(COUNTER_ITT_UNPAIRED, LOAD_RELAXED(spans->open_count));
}
