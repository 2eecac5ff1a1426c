/* diff.h: `cairn diff`, which puts two profiles side by side on one call tree.
 * Paths are matched by their functions' names alone, so lines, addresses and the names of binaries
 * may all differ. A function without a symbol is matched by its offset if both sides ran the same
 * build of its binary; otherwise each run of such frames becomes one frame, named for the binary.
 * The selections and their profiles must outlive the diff. */
#pragma once
#include "model/endings.h"
#include "model/sums.h"

enum diff_side { DIFF_OLD, DIFF_NEW, DIFF_SIDES };

/* A listed metric. A side that did not measure it has NULL. */
struct diff_metric {
    const char *name;
    const struct metric *sides[DIFF_SIDES];
};

struct diff {
    const struct selection *sides[DIFF_SIDES];
    VEC(struct diff_metric) shared;    /* measured on both sides, in the new side's order */
    VEC(struct diff_metric) one_sided; /* these cannot be compared */
    struct labelled_tree paths;        /* labelled with ids in `names` */
    struct interned names;             /* of functions; 0 is the root's "" */
    uint32_t *nodes[DIFF_SIDES];       /* for each of a side's paths, its node in `paths` */
    uint32_t *origins[DIFF_SIDES];     /* for each node, one of the side's paths, or 0 */
    VEC(const char *) coarse;          /* the binaries whose nameless frames had to be merged */
    struct ending_doubts doubts;       /* with any, no change can be taken at face value */
};

struct diff *diff_new(const struct selection *older, const struct selection *newer);
void diff_free(struct diff *diff);

/* The shared metric of that name, or NULL with `err` saying which side lacks it. */
const struct diff_metric *diff_metric(const struct diff *diff, const char *name, struct error *err);
/* One column, with a row for each node of `paths`: its own figure, without its callees'. */
struct sums *diff_sums(const struct diff *diff, const struct diff_metric *metric,
                       enum diff_side side);

/* The METRIC_MARKS of a change between two sums of one column. */
static inline uint32_t diff_marks(const struct diff *diff, struct sums *const sides[DIFF_SIDES]) {
    return sums_marks(sides[DIFF_OLD], 0) | sums_marks(sides[DIFF_NEW], 0) |
           (diff->doubts.count ? METRIC_INCOMPLETE : 0);
}

/* The new figure less the old; damaged figures wrap and do not overflow. */
static inline int64_t diff_change(struct sums *const sides[DIFF_SIDES], size_t row) {
    return (int64_t)((uint64_t)sums_value(sides[DIFF_NEW], row, 0) -
                     (uint64_t)sums_value(sides[DIFF_OLD], row, 0));
}
/* The rows that changed, largest change first whatever its sign. Free it with VEC_FREE. */
struct ranking diff_rank(struct sums *const sides[DIFF_SIDES]);

static inline const char *diff_name(const struct diff *diff, uint32_t node) {
    return diff->names.texts.items[diff->paths.nodes.items[node].label];
}

/* The side on which to look up a node's lines and folding: the new one, if it has the node. */
static inline enum diff_side diff_origin(const struct diff *diff, uint32_t node) {
    return diff->origins[DIFF_NEW][node] ? DIFF_NEW : DIFF_OLD;
}
