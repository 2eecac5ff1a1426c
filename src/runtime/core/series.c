#include "runtime/core/series.h"

#include "runtime/core/storage.h"

enum { FIRST_STEP_NS = 1 << 16 };

void series_start(struct series *series, struct series_record *record, uint32_t group) {
    *series = (struct series){.record = record};
    if (!record) return;
    record->step_ns = FIRST_STEP_NS;
    STORE_RELEASE(record->group, group);
}

static void thin(struct series_record *record) {
    for (size_t i = 0; i < SERIES_POINTS; i++) {
        struct series_point point = {0};
        if (i < SERIES_POINTS / 2) {
            const struct series_point *pair = &record->points[2 * i];
            point.highest = larger(pair[0].highest, pair[1].highest);
            point.last = pair[1].last ? pair[1].last : pair[0].last;
        }
        record->points[i] = point;
    }
    record->step_ns *= 2;
}

static uint64_t stored(int64_t value) { return (value > 0 ? (uint64_t)value : 0) + 1; }

static void set_point(struct series_record *record, uint64_t time_ns, uint64_t value,
                      bool is_last) {
    /* The step is 0 in a child that was forked in the middle of this. */
    for (uint64_t step; (step = LOAD_RELAXED(record->step_ns)); thin(record)) {
        uint64_t index = time_ns >> __builtin_ctzll(step);
        if (index >= SERIES_POINTS) continue;
        struct series_point *point = &record->points[index];
        point->highest = larger(point->highest, value);
        if (is_last || !point->last) point->last = value;
        return;
    }
}

static void leave_for_writer(struct series *series, uint64_t time_ns, uint64_t value) {
    for (uint64_t seen = LOAD_RELAXED(series->left_highest); seen < value;) {
        STORE_RELAXED(series->left_ns, time_ns);
        if (COMPARE_SWAP(series->left_highest, seen, value)) return;
    }
}

static bool take_turn(struct series *series) {
    uint32_t idle = 0;
    return !LOAD_RELAXED(series->busy) && COMPARE_SWAP(series->busy, idle, 1);
}

/* Ends the turn. A writer that was preempted may come after one with a later time. */
static void write_points(struct series *series, uint64_t time_ns, uint64_t value, uint64_t now_ns,
                         const int64_t *current) {
    if (value) set_point(series->record, time_ns, value, false);
    series->latest_ns = larger(series->latest_ns, now_ns);
    set_point(series->record, series->latest_ns, stored(LOAD_RELAXED(*current)), true);
    STORE_RELEASE(series->busy, 0);
}

void series_add(struct series *series, uint64_t time_ns, int64_t value, const int64_t *current) {
    if (!series->record) return;
    if (take_turn(series))
        write_points(series, time_ns, stored(value), time_ns, current);
    else
        leave_for_writer(series, time_ns, stored(value));
    if (!LOAD_RELAXED(series->left_highest) || !take_turn(series)) return;
    uint64_t left = __atomic_exchange_n(&series->left_highest, 0, __ATOMIC_ACQ_REL);
    write_points(series, LOAD_RELAXED(series->left_ns), left, storage_time_ns(), current);
}
