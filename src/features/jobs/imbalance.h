/* imbalance.h: how one metric differs between peers, which are the ranks or processes that run one
 * program, or the threads of a process that has no peer. Works on merged files too. */
#pragma once
#include "model/sums.h"

enum peer_kind { PEERS_RANKS, PEERS_PROCESSES, PEERS_THREADS };

struct peer {
    uint32_t process, thread; /* the profile's; `thread` is for PEERS_THREADS alone */
    int64_t total;
};

/* A figure over all the peers of a set. One that lacks it counts as 0. */
struct variation {
    int64_t sum, min, max;
    double mean, deviation;
    uint32_t holder; /* the peer that has `max`; of several, the one of lowest rank */
};

struct uneven_path {
    uint32_t path; /* its own figure, without its callees' */
    struct variation variation;
};

/* Two or more peers in which the metric is known. */
struct peer_set {
    enum peer_kind kind;
    const char *program;
    bool forked;            /* they are forked copies of the program, not runs of it */
    VEC(struct peer) peers; /* by rank, and then by start */
    struct variation total;
    int64_t median;
    struct ranking outliers;       /* peers, the farthest from the median first */
    bool has_paths;                /* false if a merge did not keep them for these peers */
    VEC(struct uneven_path) paths; /* those that differ, by max - mean, largest first */
};

struct imbalance {
    uint32_t marks;                 /* METRIC_MARKS, to be shown with each figure */
    VEC(struct peer_set) peer_sets; /* ranks first, then by their sums, largest first */
};

/* Never fails: with nothing to compare, there are no sets. */
struct imbalance *imbalance_new(const struct selection *selection, const struct metric *metric);
void imbalance_free(struct imbalance *imbalance);

/* A mean or a deviation as it is shown. */
int64_t variation_rounded(double value);
/* The set of ranks in which some stand out, which the default report names; or NULL. */
const struct peer_set *imbalance_odd_ranks(const struct imbalance *imbalance);
/* ranks, processes or threads. */
const char *peer_kind_name(enum peer_kind kind);
/* "rank 2 on node7", "pid 4711" or "thread 4712 worker". The caller frees it. */
char *peer_label(const struct profile *profile, const struct peer_set *peer_set, uint32_t peer);
