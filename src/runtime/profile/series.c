#include "runtime/profile/series.h"

#include "runtime/profile/storage.h"

enum { FIRST_STEP_NS = 1 << 16 };

void series_start(struct series *series, struct series_record *record, uint32_t group) {
    *series = (struct series){.record = record};
    if (!record) return;
    record->step_ns = FIRST_STEP_NS;
    STORE_RELEASE(record->group, group);
}

COLD static void double_step(struct series_record *record) {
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

/* NULL in a child that was forked in the middle of this, whose record is all zeros. */
ALWAYS_INLINE struct series_point *point_at(struct series_record *record, uint64_t time_ns) {
    for (uint64_t step; record && (step = LOAD_RELAXED(record->step_ns)); double_step(record)) {
        uint64_t index = time_ns >> __builtin_ctzll(step);
        if (LIKELY(index < SERIES_POINTS)) return &record->points[index];
    }
    return NULL;
}

COLD static void leave_for_writer(struct series *series, uint64_t time_ns, uint64_t value) {
    for (uint64_t seen = LOAD_RELAXED(series->left_highest); seen < value;) {
        STORE_RELAXED(series->left_ns, time_ns);
        if (COMPARE_SWAP(series->left_highest, seen, value)) return;
    }
}

ALWAYS_INLINE bool try_lock(struct series *series) {
    uint32_t idle = 0;
    return !LOAD_RELAXED(series->busy) && COMPARE_SWAP(series->busy, idle, 1);
}

ALWAYS_INLINE void add_latest(struct series *series, uint64_t time_ns, uint64_t highest,
                              uint64_t last) {
    struct series_point *point = point_at(series->record, time_ns);
    series->latest_ns = time_ns;
    if (point) *point = (struct series_point){larger(point->highest, larger(highest, last)), last};
}

/* A value whose thread was overtaken: it belongs to its own time, and is not the last. */
COLD static void add_earlier(struct series *series, uint64_t time_ns, uint64_t value,
                             const int64_t *current) {
    struct series_point *point = value ? point_at(series->record, time_ns) : NULL;
    if (point)
        *point =
            (struct series_point){larger(point->highest, value), point->last ? point->last : value};
    add_latest(series, storage_time_ns(), 0, stored(LOAD_RELAXED(*current)));
}

void series_add(struct series *series, uint64_t time_ns, int64_t value, const int64_t *current) {
    if (!series->record) return;
    if (LIKELY(try_lock(series))) {
        if (LIKELY(time_ns >= series->latest_ns))
            add_latest(series, time_ns, stored(value), stored(LOAD_RELAXED(*current)));
        else
            add_earlier(series, time_ns, stored(value), current);
        STORE_RELEASE(series->busy, 0);
    } else {
        leave_for_writer(series, time_ns, stored(value));
    }
    if (LIKELY(!LOAD_RELAXED(series->left_highest)) || !try_lock(series)) return;
    uint64_t left = __atomic_exchange_n(&series->left_highest, 0, __ATOMIC_ACQ_REL);
    add_earlier(series, LOAD_RELAXED(series->left_ns), left, current);
    STORE_RELEASE(series->busy, 0);
}
