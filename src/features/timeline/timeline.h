/* timeline.h: the selected heap and the resident size over time, summed over processes, with what
 * the program said it was doing. Its size is bounded, and its peak is one of its points.
 * Times count from the start of the selection's first process. Process filters apply to all of it,
 * path filters to `paths`, and thread filters to `events`. Text belongs to the profile. */
#pragma once
#include "format/records/timeline.h"
#include "model/sums.h"

/* Follows several call paths as one. */
struct path_grouping {
    /* Equal for the paths that are added up. */
    uint64_t (*key)(const void *context, uint32_t process, uint32_t path);
    const void *context;
    VEC(uint64_t) wanted; /* these are followed too, however small */
};

struct timeline_options {
    /* One flag for each of the profile's processes, to keep a part of the selection, such as one
     * process or host; times still count from the selection's start. NULL keeps all. */
    const bool *processes;
    size_t paths;                         /* how many call paths to follow */
    const struct time_range *range;       /* in which they are the largest; NULL is the whole run */
    const struct path_grouping *grouping; /* NULL follows each path alone */
};

struct timeline_point {
    int64_t time_ns;
    int64_t heap, resident;  /* bytes, from this point until the next */
    double bytes_per_second; /* allocated since the point before; needs `has_readings` */
};

/* A call path's own live bytes: as measured, and between two measurements the lower of them. The
 * heap is measured more often, so where it dips briefly the paths can add up to more. */
struct timeline_path {
    uint64_t key;           /* the grouping's, or else the path */
    uint32_t path;          /* of its members, the one that held most */
    struct ranking members; /* the paths, each with the most that it held */
    int64_t *bytes;         /* one for each point */
};

struct timeline_event {
    enum timed_kind kind;
    const char *name, *domain;
    int64_t start_ns, end_ns; /* equal for a marker */
    uint32_t process, thread; /* the profile's */
    bool unfinished;          /* it ends only because its process did */
};

struct timeline_value {
    int64_t time_ns;
    double value;
};

struct timeline_counter {
    const char *name, *domain;
    uint32_t process;
    VEC(struct timeline_value) values;
};

struct timeline {
    uint64_t origin_unix_ns;
    int64_t start_ns, end_ns; /* of the first and the last point */
    bool has_heap, has_resident;
    /* The launcher read some process's paths, and the profile kept that. Otherwise there is no
     * rate, and the paths are known only from the peak and the end. */
    bool has_readings;
    /* In order, at least 2, and not evenly spaced: a spike has one where it starts and one where it
     * ends. There are under 600 others. */
    VEC(struct timeline_point) points;
    /* The point with the largest heap. For one process that is the exact peak_bytes; for several
     * it is the most that they held at once, which can be less than the sum of their peaks. */
    size_t peak;
    /* First `largest` that held most, largest first, and then the other wanted ones, in their
     * order. None in a merged file. */
    VEC(struct timeline_path) paths;
    size_t largest;
    VEC(struct timeline_event) events; /* by start, and outer before inner */
    VEC(struct timeline_counter) counters;
    uint64_t events_overwritten; /* older ones, which gave way to those in `events` */
};

/* `options` may be NULL. Never fails: with nothing recorded, all is 0. */
struct timeline *timeline_new(const struct selection *selection,
                              const struct timeline_options *options);
void timeline_free(struct timeline *timeline);

/* phase, marker, task, overlapped or frame. */
const char *timeline_kind_name(enum timed_kind kind);

/* Tasks and frames, as opposed to phases and markers. */
static inline bool timeline_is_span(const struct timeline_event *event) {
    return event->kind != TIMED_PHASE && event->kind != TIMED_MARKER;
}

static inline bool timeline_overlaps(const struct timeline_event *event, struct time_range range) {
    return event->end_ns >= range.from_ns && event->start_ns <= range.to_ns;
}

/* The spans of one name, domain and kind. */
struct span_total {
    const struct timeline_event *first;
    int64_t count, total_ns, longest_ns;
};

struct span_totals {
    struct span_total *items;
    size_t count, capacity;
};

/* Longest in all first. Free it with VEC_FREE. */
struct span_totals timeline_span_totals(const struct timeline *timeline, struct time_range range);
/* With its domain, if that tells more. Free it. */
char *timeline_span_name(const struct timeline_event *event);
/* The most that the heap held during an event, as far as the points tell. */
int64_t timeline_heap_during(const struct timeline *timeline, const struct timeline_event *event);
