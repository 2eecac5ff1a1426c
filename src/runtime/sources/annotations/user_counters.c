#include "runtime/sources/annotations/user_counters.h"

#include "format/timeline.h"
#include "runtime/core/arena.h"
#include "runtime/core/control.h"
#include "runtime/profile/counters.h"
#include "runtime/profile/storage.h"

enum { MOST_GAUGES = 256 };

struct gauge {
    struct name *name, *domain;
    struct gauge *next; /* of the same name */
    double value;
    struct per_process history;
};

struct history {
    struct turn turn;
    struct gauge_record *record;
    uint64_t gap_ns; /* points that are closer replace each other */
    double highest;
};

static struct table records = TABLE(TABLE_GAUGES, struct gauge_record, 2);

struct gauge *gauge_of(struct name *name, struct name *domain) {
    struct gauge *fresh = NULL;
    for (struct gauge **link = (struct gauge **)&name->uses[USE_GAUGES];;) {
        struct gauge *gauge = LOAD_ACQUIRE(*link);
        if (!gauge) {
            if (!fresh && !(fresh = arena_allocate_inherited(sizeof *fresh))) return NULL;
            *fresh = (struct gauge){.name = name, .domain = domain};
            if (COMPARE_SWAP(*link, gauge, fresh)) return fresh;
        }
        if (gauge->domain == domain) return gauge;
        link = &gauge->next;
    }
}

static void *make_history(void *argument) {
    const struct gauge *gauge = argument;
    uint32_t id;
    struct history *history =
        table_count(&records) <= MOST_GAUGES ? arena_allocate(sizeof *history) : NULL;
    if (!history || !(history->record = table_append(&records, &id))) return NULL;
    history->record->domain = name_string(gauge->domain);
    STORE_RELEASE(history->record->name, name_string(gauge->name));
    return history;
}

static void thin(struct history *history) {
    struct gauge_point *points = history->record->points;
    uint32_t kept = 0;
    for (size_t i = 0; i < GAUGE_POINTS; i += 2)
        points[kept++] = points[i + (points[i + 1].value >= history->highest)];
    history->gap_ns = (points[kept - 1].time_ns - points[0].time_ns) / (GAUGE_POINTS / 2);
    STORE_RELEASE(history->record->count, kept);
}

static void add_point(struct history *history, double value) {
    struct gauge_record *record = history->record;
    struct gauge_point point = {storage_time_ns(), value};
    bool is_highest = !record->count || value >= history->highest;
    if (record->count == GAUGE_POINTS) thin(history);
    uint32_t index = record->count;
    if (index >= 2 && point.time_ns - record->points[index - 2].time_ns < history->gap_ns &&
        (is_highest || record->points[index - 1].value < history->highest))
        index--;
    if (is_highest) history->highest = value;
    record->points[index] = point;
    STORE_RELEASE(record->count, index + 1);
}

static void change(struct gauge *gauge, double number, bool is_relative) {
    struct history *history =
        gauge ? per_process_state(&gauge->history, make_history, gauge) : NULL;
    if (!history) counter_add(COUNTER_ANNOTATIONS_DROPPED, 1);
    if (!history || !turn_take(&history->turn)) return;
    gauge->value = is_relative ? gauge->value + number : number;
    if (!control_is_paused()) add_point(history, gauge->value);
    turn_give(&history->turn);
}

void gauge_set(struct gauge *gauge, double value) { change(gauge, value, false); }
void gauge_add(struct gauge *gauge, double amount) { change(gauge, amount, true); }
