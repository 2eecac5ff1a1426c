/* builder.h: the steps that build a timeline. Each process is a member, whose history gives curves
 * of its heap and resident size. The curves are summed, and then read at the timeline's points. */
#pragma once
#include "features/timeline/history.h"
#include "features/timeline/timeline.h"

/* A process's place on the timeline. */
struct member {
    struct history history;
    uint32_t index;   /* among the members */
    uint32_t process; /* the profile's */
    int64_t offset_ns;
    size_t first_point, end_point; /* the points during its life */
};

struct members {
    struct member *items;
    size_t count, capacity;
};

/* From this time on, an amount is `bytes`. */
struct change {
    int64_t time_ns, bytes;
    uint32_t member;
    bool is_peak; /* of that process's heap */
};

/* An amount over time. It is filled with each process's own changes, and then summed. */
struct curve {
    struct change *items;
    size_t count, capacity;
};

/* `time_ns` counts from the process's start. */
void curve_set(struct curve *curve, const struct member *member, int64_t time_ns, int64_t bytes);
/* Leaves one change for each time, in order, with the sum over the processes. */
void curve_sum(struct curve *curve, size_t member_count);
/* These two are for a curve that has been summed. */
int64_t curve_at(const struct curve *curve, int64_t time_ns);
/* The highest change between two times, if it is above the curve at both; another follows it. */
const struct change *curve_spike(const struct curve *curve, int64_t from_ns, int64_t to_ns);
/* For qsort, of times or of records that start with one. */
int timeline_by_time(const void *left, const void *right);

/* Chooses the largest paths, and gives a summed curve for each. The caller frees them. */
struct curve *timeline_choose_paths(struct timeline *timeline, const struct members *members,
                                    const struct selection *selection,
                                    const struct timeline_options *options);
/* The points must be there. */
void timeline_add_rates(struct timeline *timeline, const struct members *members);
/* Events and counters. */
void timeline_add_events(struct timeline *timeline, const struct members *members,
                         const struct selection *selection);
