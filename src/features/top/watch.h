/* watch.h: a running profile's figures, followed from one reading to the next.
 * Each reading is a new profile with new ids, so paths are kept in a call tree of places, which
 * are known by their function, file and line.
 */
#pragma once
#include "report/report.h"

enum watch_column { WATCH_AMOUNT, WATCH_GROWTH, WATCH_RATE, WATCH_COLUMNS };

struct watched_path {
    double figures[WATCH_COLUMNS];
    int64_t first_amount, last_count;
    uint32_t site;   /* the start of the path that answers for it */
    uint32_t caller; /* the nearest one outside the library, or 0 */
    uint32_t call;   /* in `texts`: the library call that the site made, or 0 */
};

struct watch {
    const char *location, *metric_name, *heap; /* the last two may be NULL */
    const struct fold_options *fold;
    struct names *names;
    struct profile *profile;
    const char *file; /* of the process that is shown; NULL for all */
    /* `amount` is live bytes where there is a heap, and `count` what the rate is of. */
    const struct metric *amount, *count;
    uint32_t marks;
    size_t running, warnings;
    uint64_t first_ns, last_ns; /* when growth counts from, and the latest reading; 0 at first */
    struct interned places, texts;
    VEC(uint32_t) place_texts; /* for each place, its label in `texts` as of the latest reading */
    struct labelled_tree tree;
    VEC(struct watched_path) paths;
};

/* Set `location`, and optionally the two names after it, and zero the rest. After a failure the
 * last reading stands. */
bool watch_read(struct watch *watch, uint64_t now_ns, struct error *err);
void watch_free(struct watch *watch);
/* The next reading starts growth and rates afresh. */
void watch_restart(struct watch *watch);
/* NULL while all are shown. */
const struct process *watch_process(const struct watch *watch);
void watch_choose_process(struct watch *watch, const struct process *process);
/* Moves on or back through the running processes, and all of them together. */
void watch_step_process(struct watch *watch, int direction);

struct watch_row {
    uint32_t label;
    double figures[WATCH_COLUMNS];
    uint32_t heaviest; /* the node, under `label`, of the path that counts most in the order */
    double heaviest_figure;
    uint32_t call; /* of that path, if the row is its place */
};
typedef VEC(struct watch_row) watch_rows;
/* The places that answer for figures or, given a chain of labels from such a place outwards, its
 * callers: largest first by `order`. Label 0 stands for no caller. Free it with VEC_FREE. */
watch_rows watch_list(const struct watch *watch, const uint32_t *chain, size_t length,
                      enum watch_column order);
