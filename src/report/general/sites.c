#include "report/general/sites.h"

#include <math.h>

#include "base/text.h"
#include "model/attribution/library_call.h"
#include "report/general/feature.h"

enum { FRAMES_PASSED = 64 };

static uint32_t site_frame(const struct report *report, const struct sites *sites, uint32_t path) {
    return sites_place(report->profile, sites->folding, path);
}

struct sites *sites_new(struct report *report, const struct metric *metric, bool own_only) {
    return sites_folded(report, metric, report_folding(report, metric), own_only);
}

struct sites *sites_folded(struct report *report, const struct metric *metric,
                           const struct folding *folding, bool own_only) {
    struct sites *sites = xcalloc(1, sizeof *sites);
    sites->folding = folding;
    sites->by_path = report_sums(report, metric, BY_PATH);
    sites->by_frame = sums_like(sites->by_path, report->profile->frames.count);
    for (uint32_t path = 1; path < report->profile->paths.nodes.count; path++) {
        if (sums_is_empty(sites->by_path, path) || (own_only && sites->folding->system[path]))
            continue;
        sums_add(sites->by_frame, site_frame(report, sites, path), sites->by_path, path);
        int64_t value = sums_value(sites->by_path, path, 0);
        if (value) VEC_PUSH(sites->paths, (struct ranked){path, value});
    }
    return sites;
}

struct sites *sites_empty(struct report *report, const struct metric *metric) {
    struct sites *sites = xcalloc(1, sizeof *sites);
    struct sums *total = sums_gather(report->selection, &metric, 1, BY_NOTHING);
    sites->folding = report_folding(report, metric);
    sites->by_path = sums_like(total, report->profile->paths.nodes.count);
    sites->by_frame = sums_like(total, report->profile->frames.count);
    sums_free(total);
    return sites;
}

void sites_put(const struct report *report, struct sites *sites, uint32_t path, int64_t value) {
    sums_put(sites->by_path, path, value);
    sums_put(sites->by_frame, site_frame(report, sites, path), value);
    VEC_PUSH(sites->paths, (struct ranked){path, value});
}

void sites_free(struct sites *sites) {
    sums_free(sites->by_path);
    sums_free(sites->by_frame);
    VEC_FREE(sites->paths);
    free(sites->chain);
    free(sites);
}

struct sums *sites_by_function(const struct profile *profile, const struct sites *sites) {
    struct sums *sums = sums_like(sites->by_frame, profile->functions.count);
    for (uint32_t frame = 1; frame < profile->frames.count; frame++)
        sums_add(sums, profile->frames.items[frame].function, sites->by_frame, frame);
    return sums;
}

struct ranking sites_paths(const struct report *report, const struct sites *sites, uint32_t frame) {
    struct ranking paths = {0};
    frame = frame_place(report->profile, frame);
    VEC_EACH(path, sites->paths)
        if (site_frame(report, sites, path->row) == frame) VEC_PUSH(paths, *path);
    return paths;
}

/* The nearest caller worth naming: not the library, and not the function's own recursion. */
static uint32_t next_caller(const struct profile *profile, const struct folding *folding,
                            uint32_t path) {
    uint32_t function = path_frame(profile, path)->function;
    for (size_t i = 0; i < FRAMES_PASSED && (path = path_parent(profile, path)); i++)
        if (folding->roles[path_frame_id(profile, path)] != ROLE_LIBRARY &&
            path_frame(profile, path)->function != function)
            return path;
    return 0;
}

/* In stripped code, one offset says as little as the next: go on to a name, if there is one. */
uint32_t sites_next_caller(const struct profile *profile, const struct folding *folding,
                           uint32_t path) {
    uint32_t nearest = next_caller(profile, folding, path);
    uint32_t named = nearest;
    for (size_t i = 0; i < FRAMES_PASSED && named && path_function(profile, named)->unnamed; i++)
        named = next_caller(profile, folding, named);
    return path_function(profile, path)->unnamed && named ? named : nearest;
}

/* Ties go by name, so that the page, whose paths are in another order, names the same caller. */
static bool sorts_before(const struct profile *profile, uint32_t function, uint32_t other) {
    if (!function || !other || function == other) return function < other;
    char *name = function_label(profile, function);
    char *other_name = function_label(profile, other);
    bool before = strcmp(name, other_name) < 0;
    free(name);
    free(other_name);
    return before;
}

/* Moves each cursor to its caller, and keeps those that reach the heaviest function. */
static uint32_t follow_heaviest(const struct profile *profile, const struct folding *folding,
                                struct ranking *cursors, double *weight) {
    double *weights = xcalloc(profile->functions.count, sizeof *weights);
    uint32_t best = 0;
    VEC_EACH(cursor, *cursors) {
        cursor->row = sites_next_caller(profile, folding, cursor->row);
        uint32_t function = path_frame(profile, cursor->row)->function;
        weights[function] += fabs((double)cursor->value);
        if (weights[function] > weights[best] ||
            (weights[function] == weights[best] && sorts_before(profile, function, best)))
            best = function;
    }
    size_t kept = 0;
    VEC_EACH(cursor, *cursors)
        if (path_frame(profile, cursor->row)->function == best) cursors->items[kept++] = *cursor;
    cursors->count = kept;
    *weight = weights[best];
    free(weights);
    return best;
}

char *sites_chain(struct report *report, uint32_t frame, const void *context) {
    const struct sites *sites = context;
    if (sites->chain) return xstrdup(sites->chain);
    struct ranking cursors = sites_paths(report, sites, frame);
    bool additive = sums_metric(sites->by_path, 0)->additive;
    char *chain = frame_label(report->profile, frame);
    chain_add_call(&chain,
                   library_call_of_paths(report->profile, sites->folding, &cursors, additive));
    double whole = 0;
    VEC_EACH(cursor, cursors) {
        cursor->row = sites->folding->sites[cursor->row];
        whole += fabs((double)cursor->value);
    }
    double before = whole;
    for (size_t i = 0; i < SITES_CALLERS_SHOWN; i++) {
        double weight;
        uint32_t caller = follow_heaviest(report->profile, sites->folding, &cursors, &weight);
        if (!caller) break;
        char *name = function_label(report->profile, caller);
        text_append(&chain, " < %s", name);
        free(name);
        if (weight < before - whole / NEGLIGIBLE_PART && additive)
            text_append(&chain, " (%s)", units_share((int64_t)(1000 * weight / whole), 1000).text);
        before = weight;
    }
    VEC_FREE(cursors);
    return chain;
}

void sites_list(struct report *report, struct sites *sites, size_t limit) {
    report_listing(report, &(struct listing){"call path", "places", sites->by_frame, sites_chain,
                                             sites, .limit = limit});
    sites_free(sites);
}

bool sites_view(struct report *report, struct error *err) {
    (void)err;
    sites_list(report, sites_new(report, report->metric, false), 0);
    return true;
}
