/* sites.h: a metric summed by site, the frame that each call path is attributed to (see
 * model/attribution/folding.h). */
#pragma once
#include "report/report.h"

enum { SITES_CALLERS_SHOWN = 3 };

struct sites {
    const struct folding *folding;
    struct sums *by_path, *by_frame;
    struct ranking paths; /* those with a figure, in no order */
    char *chain;          /* if set, what sites_chain says in place of the callers */
};

/* `own_only` leaves out the memory that the C library holds for itself. */
struct sites *sites_new(struct report *report, const struct metric *metric, bool own_only);
/* The same, with a folding other than the metric's usual one. */
struct sites *sites_folded(struct report *report, const struct metric *metric,
                           const struct folding *folding, bool own_only);
/* For figures that come from a feature's own table, in the unit of a stored metric. Put each path
 * once. */
struct sites *sites_empty(struct report *report, const struct metric *metric);
void sites_put(const struct report *report, struct sites *sites, uint32_t path, int64_t value);
void sites_free(struct sites *sites);
struct sums *sites_by_function(const struct profile *profile, const struct sites *sites);
/* The place that answers for a path. */
static inline uint32_t sites_place(const struct profile *profile, const struct folding *folding,
                                   uint32_t path) {
    return frame_place(profile, path_frame_id(profile, folding->sites[path]));
}
/* The frame's paths, in no order. Free it with VEC_FREE. */
struct ranking sites_paths(const struct report *report, const struct sites *sites, uint32_t frame);
/* The start of `path` that ends in the nearest caller worth naming, or 0. */
uint32_t sites_next_caller(const struct profile *profile, const struct folding *folding,
                           uint32_t path);
/* "parse http.c:88 [strdup] < handle (70%) < serve": the main library call and callers, with a
 * share where there are others. A row_label whose context is the sites. */
char *sites_chain(struct report *report, uint32_t frame, const void *context);
/* Prints the largest, and frees them. */
void sites_list(struct report *report, struct sites *sites, size_t limit);
