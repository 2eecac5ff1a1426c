/* history.h: what one process's tables say of the selected heap over time, validated and in order.
 * Times count from the process's own start. For timeline.c and growth.c. */
#pragma once
#include "format/records/timeline.h"
#include "model/selection.h"

/* A figure's values at the history's moments, from `first` on. Read them with track_value. */
struct track {
    uint32_t path;
    size_t first;
    const int64_t *values; /* NULL if it was never read */
};

struct history {
    const struct process *process;
    const struct group *group; /* NULL if the process does not have the heap */
    int64_t peak_ns, end_ns;   /* 0 < peak_ns < end_ns */
    const struct series_record *series;
    const struct resident_record *resident;
    const struct moment_record *moments;
    size_t resident_count, moment_count; /* those before the end */
    struct track live, allocated_bytes;
    VEC(struct track) paths; /* a path may have several, which add up */
    /* For each of the group's sites. */
    const uint64_t *site_peak, *site_allocated, *site_freed;
};

void history_read(struct history *history, const struct selection *selection, uint32_t process);
void history_free(struct history *history);

/* How long after the selection's first process this one started. */
int64_t history_offset(const struct selection *selection, const struct process *process);

/* Bounds a time or an amount from a file, so that sums of them cannot overflow. */
static inline int64_t history_time(uint64_t ns) {
    const uint64_t most = UINT64_C(1) << 60;
    return (int64_t)(ns < most ? ns : most);
}

static inline int64_t history_amount(uint64_t amount) {
    const int64_t most = INT64_C(1) << 60;
    return (int64_t)amount < 0 ? 0 : (int64_t)amount < most ? (int64_t)amount : most;
}

static inline int64_t history_add(int64_t sum, int64_t amount) {
    return history_amount((uint64_t)sum + (uint64_t)amount);
}

static inline int64_t track_value(const struct track *track, size_t moment) {
    return history_amount((uint64_t)track->values[moment - track->first]);
}

static inline int64_t history_moment(const struct history *history, size_t moment) {
    return (int64_t)history->moments[moment].time_ns;
}
