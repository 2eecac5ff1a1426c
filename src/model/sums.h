/* sums.h: a table of figures, with a column for each metric and a row for each path, thread or
 * anything else. A row holds the stored metrics behind its columns, so a ratio or a maximum is
 * still right after rows are combined. */
#pragma once
#include "model/selection.h"

struct sums;

enum sums_key {
    BY_NOTHING, /* one row */
    BY_PATH,    /* a path's own figures, without its callees' */
    BY_THREAD,
    BY_PROCESS,
    BY_SIZE_CLASS,
};

/* Adds up the selection. A process in which a metric is unknown adds nothing to its column. */
struct sums *sums_gather(const struct selection *selection, const struct metric *const *metrics,
                         size_t count, enum sums_key key);
int64_t sums_total(const struct selection *selection, const struct metric *metric);
/* Each call path's own figure; all zeros if `metric` is NULL. The caller frees it. */
int64_t *sums_by_path(const struct selection *selection, const struct metric *metric);

/* Empty rows with the columns of `model`. */
struct sums *sums_like(const struct sums *model, size_t rows);
/* A table in which row `targets[i]` takes in row i of `from`. */
struct sums *sums_regroup(const struct sums *from, const uint32_t *targets, size_t rows);
/* From each node's own figures to those of its whole subtree. */
struct sums *sums_inclusive(const struct sums *own, const struct labelled_tree *tree);
/* One row that takes in all of `from`. */
struct sums *sums_overall(const struct sums *from);
void sums_free(struct sums *sums);

/* Combines a row of `from`, which has the same columns, into `row`, adding rows if need be. */
void sums_add(struct sums *sums, size_t row, const struct sums *from, size_t from_row);

/* Adds to a row whose only column is a stored metric, for figures that come from elsewhere. */
void sums_put(struct sums *sums, size_t row, int64_t amount);

size_t sums_rows(const struct sums *sums);
size_t sums_columns(const struct sums *sums);
const struct metric *sums_metric(const struct sums *sums, size_t column);
/* The column's METRIC_MARKS, to be shown with each of its figures. */
uint32_t sums_marks(const struct sums *sums, size_t column);
/* 0 for a row in which nothing was recorded. */
int64_t sums_value(const struct sums *sums, size_t row, size_t column);
/* Only if margin_is_known. */
int64_t sums_margin(const struct sums *sums, size_t row, size_t column);
bool sums_is_empty(const struct sums *sums, size_t row);

struct ranked {
    uint32_t row;
    int64_t value;
};
struct ranking {
    struct ranked *items;
    size_t count, capacity;
};
/* The rows that show any figure, largest first by column 0. Free it with VEC_FREE. */
struct ranking sums_rank(const struct sums *sums);
void ranking_sort(struct ranking *ranking);
