#include "runtime/sources/annotations/user_counters.h"

#include "format/records/timeline.h"
#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/core/control.h"
#include "runtime/profile/storage.h"

enum { MAX_USER_COUNTERS = 256 };

struct user_counter {
    struct name *name, *domain;
    struct user_counter *next; /* of the same name */
    double value;
    struct per_process history;
};

struct history {
    struct annotation_lock lock;
    struct user_counter_record *record;
    uint64_t gap_ns; /* points that are closer replace each other */
    double highest;
};

static struct table records = TABLE(TABLE_USER_COUNTERS, 2);

struct user_counter *user_counter_of(struct name *name, struct name *domain) {
    struct user_counter *fresh = NULL;
    for (struct user_counter **link = (struct user_counter **)&name->uses[USE_USER_COUNTERS];;) {
        struct user_counter *user_counter = LOAD_ACQUIRE(*link);
        if (!user_counter) {
            if (!fresh && !(fresh = arena_allocate_inherited(sizeof *fresh))) return NULL;
            *fresh = (struct user_counter){.name = name, .domain = domain};
            if (COMPARE_SWAP(*link, user_counter, fresh)) return fresh;
        }
        if (user_counter->domain == domain) return user_counter;
        link = &user_counter->next;
    }
}

static void *make_history(void *argument) {
    const struct user_counter *user_counter = argument;
    uint32_t id;
    struct history *history =
        table_count(&records) <= MAX_USER_COUNTERS ? arena_allocate(sizeof *history) : NULL;
    if (!history || !(history->record = table_append(&records, &id))) return NULL;
    history->record->domain = name_string(user_counter->domain);
    STORE_RELEASE(history->record->name, name_string(user_counter->name));
    return history;
}

static void thin(struct history *history) {
    struct user_counter_point *points = history->record->points;
    uint32_t kept = 0;
    for (size_t i = 0; i < USER_COUNTER_POINTS; i += 2)
        points[kept++] = points[i + (points[i + 1].value >= history->highest)];
    history->gap_ns = (points[kept - 1].time_ns - points[0].time_ns) / (USER_COUNTER_POINTS / 2);
    STORE_RELEASE(history->record->count, kept);
}

static void add_point(struct history *history, double value) {
    struct user_counter_record *record = history->record;
    struct user_counter_point point = {storage_time_ns(), value};
    bool is_highest = !record->count || value >= history->highest;
    if (record->count == USER_COUNTER_POINTS) thin(history);
    uint32_t index = record->count;
    if (index >= 2 && point.time_ns - record->points[index - 2].time_ns < history->gap_ns &&
        (is_highest || record->points[index - 1].value < history->highest))
        index--;
    if (is_highest) history->highest = value;
    record->points[index] = point;
    STORE_RELEASE(record->count, index + 1);
}

static void change(struct user_counter *user_counter, double number, bool is_relative) {
    struct history *history =
        user_counter ? per_process_state(&user_counter->history, make_history, user_counter) : NULL;
    if (!history) counter_add(COUNTER_ANNOTATIONS_DROPPED, 1);
    if (!history || !annotation_lock_take(&history->lock)) return;
    user_counter->value = is_relative ? user_counter->value + number : number;
    if (!control_is_paused()) add_point(history, user_counter->value);
    annotation_lock_release(&history->lock);
}

void user_counter_set(struct user_counter *user_counter, double value) {
    change(user_counter, value, false);
}
void user_counter_add(struct user_counter *user_counter, double amount) {
    change(user_counter, amount, true);
}
