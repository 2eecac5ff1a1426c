/* largest_paths.c: what the largest call paths held. That is known only at the launcher's
 * readings, at the heap's peak and at the end. */
#include "features/timeline/builder.h"
#include "model/sums.h"

/* The most that each path is known to have held in any one process. */
static int64_t *find_most_held(const struct members *members, size_t path_count) {
    int64_t *most = xcalloc(path_count, sizeof *most);
    uint64_t *at_peak = xcalloc(path_count, sizeof *at_peak);
    VEC_EACH(member, *members) {
        const struct history *history = &member->history;
        if (!history->group) continue;
        const struct site *sites = history->group->sites.items;
        for (size_t i = 0; i < history->group->sites.count; i++)
            at_peak[sites[i].path] += history->site_peak[i];
        VEC_EACH(site, history->group->sites) {
            int64_t held = history_amount(at_peak[site->path]);
            if (held > most[site->path]) most[site->path] = held;
            at_peak[site->path] = 0;
        }
        VEC_EACH(track, history->paths)
            for (size_t i = track->first; i < history->moment_count; i++)
                if (track_value(track, i) > most[track->path])
                    most[track->path] = track_value(track, i);
    }
    free(at_peak);
    return most;
}

static void choose_paths(struct timeline *timeline, const struct members *members,
                         const struct selection *selection, size_t count) {
    size_t path_count = selection->profile->paths.nodes.count;
    int64_t *most = find_most_held(members, path_count);
    struct ranking ranking = {0};
    for (uint32_t path = 1; path < path_count; path++)
        if (most[path] && (!selection->paths || selection->paths[path]))
            VEC_PUSH(ranking, (struct ranked){path, most[path]});
    ranking_sort(&ranking);
    for (size_t i = 0; i < count && i < ranking.count; i++)
        VEC_PUSH(timeline->paths, (struct timeline_path){.path = ranking.items[i].row});
    VEC_FREE(ranking);
    free(most);
}

/* The sum of a path's tracks, from when all of them were read. `values` has room for it. */
static struct track path_track(const struct history *history, uint32_t path, int64_t *values) {
    struct track sum = {path, 0, NULL};
    memset(values, 0, history->moment_count * sizeof *values);
    VEC_EACH(track, history->paths) {
        if (track->path != path) continue;
        for (size_t i = track->first; i < history->moment_count; i++)
            values[i] = history_add(values[i], track_value(track, i));
        if (track->first > sum.first) sum.first = track->first;
        sum.values = values + sum.first;
    }
    return sum;
}

struct exact {
    uint64_t at_peak, at_end, freed;
};

/* Follows one path of one process from measurement to measurement. */
struct pen {
    struct curve *curve;
    const struct member *member;
    int64_t time_ns, bytes;
};

/* A measurement is of one instant. Between two, the path gets the lower, and at most `limit`: a
 * line from one to the other, or the first one held, would show a brief buffer as lasting. */
static void draw_to(struct pen *pen, int64_t time_ns, int64_t bytes, int64_t limit) {
    int64_t between = pen->bytes;
    if (pen->time_ns + 1 < time_ns) {
        if (bytes < between) between = bytes;
        if (limit < between) between = limit;
    }
    if (between != pen->bytes) curve_set(pen->curve, pen->member, pen->time_ns + 1, between);
    if (bytes != between) curve_set(pen->curve, pen->member, time_ns, bytes);
    pen->time_ns = time_ns;
    pen->bytes = bytes;
}

static void draw_path(struct pen *pen, const struct track *track, struct exact figures) {
    const struct history *history = &pen->member->history;
    size_t end = track->values ? history->moment_count : 0;
    size_t i = track->first;
    for (; i < end && history_moment(history, i) < history->peak_ns; i++)
        draw_to(pen, history_moment(history, i), track_value(track, i), INT64_MAX);
    draw_to(pen, history->peak_ns, history_amount(figures.at_peak), INT64_MAX);
    for (; i < end; i++)
        if (history_moment(history, i) > history->peak_ns)
            draw_to(pen, history_moment(history, i), track_value(track, i), INT64_MAX);
    /* With no readings, all that is sure after the peak is what the path's frees cannot cover. */
    int64_t limit = track->values ? INT64_MAX : history_amount(figures.at_peak - figures.freed);
    draw_to(pen, history->end_ns, history_amount(figures.at_end), limit);
    draw_to(pen, history->end_ns + 1, 0, 0);
}

/* `index_of` gives each path's index among the paths plus one, or 0. */
static void add_member(struct curve *curves, const struct timeline *timeline,
                       const struct member *member, const uint32_t *index_of) {
    const struct history *history = &member->history;
    struct exact *exact = xcalloc(timeline->paths.count + 1, sizeof *exact);
    for (size_t i = 0; i < history->group->sites.count; i++) {
        struct exact *figures = &exact[index_of[history->group->sites.items[i].path]];
        figures->at_peak += history->site_peak[i];
        figures->at_end += history->site_allocated[i] - history->site_freed[i];
        figures->freed += history->site_freed[i];
    }
    int64_t *values = xcalloc(history->moment_count, sizeof *values);
    for (size_t i = 0; i < timeline->paths.count; i++) {
        struct track track = path_track(history, timeline->paths.items[i].path, values);
        draw_path(&(struct pen){.curve = &curves[i], .member = member}, &track, exact[i + 1]);
    }
    free(values);
    free(exact);
}

struct curve *timeline_choose_paths(struct timeline *timeline, const struct members *members,
                                    const struct selection *selection, size_t count) {
    choose_paths(timeline, members, selection, count);
    uint32_t *index_of = xcalloc(selection->profile->paths.nodes.count, sizeof *index_of);
    for (uint32_t i = 0; i < timeline->paths.count; i++)
        index_of[timeline->paths.items[i].path] = i + 1;
    struct curve *curves = xcalloc(timeline->paths.count, sizeof *curves);
    VEC_EACH(member, *members)
        if (member->history.group) add_member(curves, timeline, member, index_of);
    for (size_t i = 0; i < timeline->paths.count; i++) curve_sum(&curves[i], members->count);
    free(index_of);
    return curves;
}
