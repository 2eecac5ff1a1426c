/* sums.h: an origin's first touches, summed by one of their properties. */
#pragma once
#include "features/touch/touch.h"

enum touch_key { TOUCH_BY_THREAD, TOUCH_BY_NODE, TOUCH_BY_PLACE };

struct touch_sum {
    uint32_t key;  /* a thread, a NUMA node, or the frame that answers for the touching path */
    uint32_t path; /* of the largest touch in it */
    uint64_t bytes, largest;
    uint64_t lowest_offset, highest_offset;
    VEC(uint32_t) threads, cpus, nodes; /* each once, ascending */
};

struct touch_sums {
    struct touch_sum *items;
    size_t count, capacity;
};

/* The place that answers for a path. */
uint32_t touch_place(const struct profile *profile, const uint32_t *sites, uint32_t path);
/* Largest first. `sites` says which start of each path answers for it
 * (model/attribution/folding.h). */
struct touch_sums touch_sums(const struct profile *profile, const struct touch_origin *origin,
                             enum touch_key key, const uint32_t *sites);
void touch_sums_free(struct touch_sums *sums);

/* The threads that its process has had. */
uint64_t origin_thread_count(const struct profile *profile, const struct touch_origin *origin);
/* The thread that first touched nearly all of a large origin's memory although its process has
 * others, or TOUCH_NO_THREAD. */
uint32_t origin_lone_toucher(const struct profile *profile, const struct touch_origin *origin);
