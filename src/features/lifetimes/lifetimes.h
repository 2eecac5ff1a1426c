/* lifetimes.h: how long the blocks of each call path lived, and where they were freed. */
#pragma once
#include "format/records/lifetimes.h"
#include "model/selection.h"

struct lifetimes {
    struct lifetime *items;
    size_t count, capacity;
};

/* Whether the selection's heap, processes and threads take in a row; its paths are not asked.
 * `whole` is from process_groups_whole. */
bool lifetime_is_selected(const struct selection *selection, const bool *whole,
                          const struct lifetime *row);
/* Those of the selection, in no order. Free them with VEC_FREE. */
struct lifetimes lifetimes_read(const struct selection *selection);

struct short_lived {
    int64_t count, bytes;
    int64_t regrown_count; /* those of them that a larger block replaced */
    int64_t alive;         /* the most at once, added up over paths, sizes and threads */
    int64_t most_alive;    /* the most at once of any one path, size and thread */
    uint64_t largest_size;
};

/* `paths` has a flag for each of the profile's paths, or is NULL for all. */
struct short_lived short_lived_of(const struct selection *selection, const bool *paths);

/* A metric's sum over such paths; 0 if it was not measured. */
int64_t lifetimes_total(const struct selection *selection, const bool *paths, const char *metric);
