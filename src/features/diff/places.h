/* places.h: what changed, by place: the function that answers for a path, and its nearest callers.
 * The terminal and the page both show these rows. */
#pragma once
#include "features/diff/text.h"

struct diff_places {
    struct diff_view *view;
    const struct folding *foldings[DIFF_SIDES];
    struct labelled_tree chains;    /* innermost function first */
    struct sums *sides[DIFF_SIDES]; /* a row for each chain */
    VEC(struct ranked) examples;    /* for each chain, the path that changed most */
    struct ranking *changes;        /* and all those that changed */
};

struct diff_places diff_places(struct diff_view *view, const struct diff_metric *metric);
/* Gives each side one row, of these places together, or of all if `rows` is NULL. Free both. */
void diff_places_sum(const struct diff_places *places, const struct ranked *rows, size_t count,
                     struct sums *sides[DIFF_SIDES]);
void diff_places_free(struct diff_places *places);
/* The short name of a node's function, which the caller frees. */
char *diff_function_label(const struct diff *diff, uint32_t node);
/* "parse (http.c) [strdup] < handle", which the caller frees. A place stands for every line of its
 * function.
 */
char *diff_place_label(const struct diff_places *places, uint32_t chain);
/* The node of the diff's paths that answers for most of the place's change. */
uint32_t diff_place_node(const struct diff_places *places, uint32_t chain);

/* How far a path must move to count as changed. It is 0 except in an estimate of an event that is
 * otherwise exact, such as short_lived_count, which would set equal runs of threads apart. */
int64_t diff_noise(const struct diff *diff, const struct diff_metric *metric);
static inline bool diff_exceeds(int64_t change, int64_t noise) {
    return change > noise || change < -noise;
}
/* Whether any path changed, even if the total did not. */
bool diff_metric_changed(const struct diff *diff, const struct diff_metric *metric);
/* The metrics whose places are shown unless one is asked for. Free the list with VEC_FREE. */
typedef VEC(const struct diff_metric *) diff_metric_list;
diff_metric_list diff_telling_metrics(const struct diff *diff);
