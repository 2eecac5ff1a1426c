/* rates.c: the allocation rate, which is the average between two readings of a total. */
#include "features/timeline/builder.h"

struct total {
    int64_t time_ns, value;
};

/* What one process had allocated, in order of its time, from its start to its end. */
struct totals {
    struct total *items;
    size_t count, capacity;
};

static void read_totals(struct totals *totals, const struct history *history,
                        const struct track *track, const uint64_t *by_site) {
    totals->count = 0;
    VEC_PUSH(*totals, (struct total){0, 0});
    for (size_t i = track->first; track->values && i < history->moment_count; i++)
        VEC_PUSH(*totals, (struct total){history_moment(history, i), track_value(track, i)});
    uint64_t last = 0;
    for (size_t i = 0; i < history->group->sites.count; i++) last += by_site[i];
    VEC_PUSH(*totals, (struct total){history->end_ns, history_amount(last)});
}

/* Per second. `next` is the first total that can matter, and moves on with the times. */
static double rate_between(const struct totals *totals, size_t *next, int64_t from_ns,
                           int64_t to_ns) {
    while (*next < totals->count && totals->items[*next].time_ns <= from_ns) ++*next;
    double rise = 0;
    for (size_t i = *next; i < totals->count && totals->items[i - 1].time_ns < to_ns; i++) {
        struct total before = totals->items[i - 1];
        struct total after = totals->items[i];
        int64_t shared_ns = (after.time_ns < to_ns ? after.time_ns : to_ns) -
                            (before.time_ns > from_ns ? before.time_ns : from_ns);
        rise += (double)(after.value - before.value) * (double)shared_ns /
                (double)(after.time_ns - before.time_ns);
    }
    return rise > 0 ? rise * 1e9 / (double)(to_ns - from_ns) : 0;
}

void timeline_add_rates(struct timeline *timeline, const struct members *members) {
    struct totals totals = {0};
    VEC_EACH(member, *members) {
        const struct history *history = &member->history;
        if (!history->group) continue;
        read_totals(&totals, history, &history->allocated_bytes, history->site_allocated);
        size_t next = 1;
        size_t first = member->first_point ? member->first_point : 1;
        for (size_t i = first; i <= member->end_point && i < timeline->points.count; i++) {
            struct timeline_point *point = &timeline->points.items[i];
            point->bytes_per_second +=
                rate_between(&totals, &next, point[-1].time_ns - member->offset_ns,
                             point->time_ns - member->offset_ns);
        }
    }
    VEC_FREE(totals);
}
