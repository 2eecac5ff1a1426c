/* largest_paths.c: what the largest call paths held. That is known only at the launcher's
 * readings, at the heap's peak and at the end. */
#include "features/timeline/builder.h"

struct exact {
    uint64_t at_peak, at_end, freed;
};

/* What the paths of one key held in one process. */
struct holding {
    uint64_t key;
    struct exact exact;
    size_t first;    /* the first moment at which any of them was read */
    int64_t *values; /* for each moment; NULL if none was ever read */
};

struct holdings {
    VEC(struct holding) list;
    struct idmap by_key;
};

struct search {
    const struct selection *selection;
    const struct timeline_options *options;
};

static bool is_kept(const struct search *search, uint32_t path) {
    return path && (!search->selection->paths || search->selection->paths[path]);
}

static uint64_t key_of(const struct search *search, const struct member *member, uint32_t path) {
    const struct path_grouping *grouping = search->options->grouping;
    return grouping ? grouping->key(grouping->context, member->process, path) : path;
}

static struct holding *holding_for(struct holdings *holdings, uint64_t key) {
    uint32_t index = idmap_add(&holdings->by_key, key, (uint32_t)holdings->list.count);
    if (index >= holdings->list.count)
        index = VEC_PUSH(holdings->list, (struct holding){.key = key, .first = SIZE_MAX});
    return &holdings->list.items[index];
}

static struct holdings holdings_read(const struct search *search, const struct member *member) {
    const struct history *history = &member->history;
    struct holdings holdings = {0};
    for (size_t i = 0; i < history->group->sites.count; i++) {
        uint32_t path = history->group->sites.items[i].path;
        if (!is_kept(search, path)) continue;
        struct exact *exact = &holding_for(&holdings, key_of(search, member, path))->exact;
        exact->at_peak += history->site_peak[i];
        exact->at_end += history->site_allocated[i] - history->site_freed[i];
        exact->freed += history->site_freed[i];
    }
    VEC_EACH(track, history->paths) {
        if (!is_kept(search, track->path)) continue;
        struct holding *holding = holding_for(&holdings, key_of(search, member, track->path));
        if (!holding->values) holding->values = xcalloc(history->moment_count, sizeof(int64_t));
        for (size_t i = track->first; i < history->moment_count; i++)
            holding->values[i] = history_add(holding->values[i], track_value(track, i));
        if (track->first < holding->first) holding->first = track->first;
    }
    return holdings;
}

static void holdings_free(struct holdings *holdings) {
    VEC_EACH(holding, holdings->list) free(holding->values);
    VEC_FREE(holdings->list);
    idmap_free(&holdings->by_key);
}

static int64_t larger(int64_t one, int64_t other) { return one > other ? one : other; }

/* The most that it is known to have held within a range of the process's own time. */
static int64_t most_held(const struct holding *holding, const struct history *history,
                         struct time_range range) {
    if (range.to_ns < 0 || range.from_ns > history->end_ns) return 0;
    int64_t most = 0;
    bool was_read = false;
    for (size_t i = holding->first; i < history->moment_count; i++) {
        int64_t time_ns = history_moment(history, i);
        if (time_ns < range.from_ns || time_ns > range.to_ns) continue;
        most = larger(most, holding->values[i]);
        was_read = true;
    }
    if (!was_read || (history->peak_ns >= range.from_ns && history->peak_ns <= range.to_ns))
        most = larger(most, history_amount(holding->exact.at_peak));
    if (history->end_ns <= range.to_ns) most = larger(most, history_amount(holding->exact.at_end));
    return most;
}

/* By the most that each held in any one process. */
static void choose_largest(struct timeline *timeline, const struct members *members,
                           const struct search *search) {
    struct time_range range = search->options->range ? *search->options->range : WHOLE_RUN;
    VEC(uint64_t) keys = {0};
    struct idmap rows = {0};
    struct ranking ranking = {0};
    VEC_EACH(member, *members) {
        if (!member->history.group) continue;
        struct time_range own = {range.from_ns - member->offset_ns,
                                 range.to_ns - member->offset_ns};
        struct holdings holdings = holdings_read(search, member);
        VEC_EACH(holding, holdings.list) {
            int64_t most = most_held(holding, &member->history, own);
            if (!most) continue;
            uint32_t row = idmap_add(&rows, holding->key, (uint32_t)keys.count);
            if (row >= keys.count) {
                row = VEC_PUSH(keys, holding->key);
                VEC_PUSH(ranking, (struct ranked){row, 0});
            }
            ranking.items[row].value = larger(ranking.items[row].value, most);
        }
        holdings_free(&holdings);
    }
    ranking_sort(&ranking);
    for (size_t i = 0; i < search->options->paths && i < keys.count; i++)
        VEC_PUSH(timeline->paths, (struct timeline_path){.key = keys.items[ranking.items[i].row]});
    timeline->largest = timeline->paths.count;
    VEC_FREE(ranking);
    VEC_FREE(keys);
    idmap_free(&rows);
}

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

static void draw_member(struct curve *curves, const struct idmap *chosen,
                        const struct member *member, const struct search *search) {
    struct holdings holdings = holdings_read(search, member);
    VEC_EACH(holding, holdings.list) {
        uint32_t index = idmap_find(chosen, holding->key);
        if (index == IDMAP_NONE) continue;
        struct track track = {0};
        if (holding->values)
            track = (struct track){0, holding->first, holding->values + holding->first};
        draw_path(&(struct pen){.curve = &curves[index], .member = member}, &track, holding->exact);
    }
    holdings_free(&holdings);
}

struct membership {
    struct timeline *timeline;
    const struct idmap *chosen;
    struct idmap rows; /* among the members, by the index of a followed path and its member */
};

static void note_path(struct membership *membership, uint64_t key, uint32_t path, int64_t held) {
    uint32_t index = idmap_find(membership->chosen, key);
    if (index == IDMAP_NONE || !held) return;
    struct ranking *paths = &membership->timeline->paths.items[index].members;
    uint32_t row = idmap_add(&membership->rows, idmap_pair(index, path), (uint32_t)paths->count);
    if (row >= paths->count) row = VEC_PUSH(*paths, (struct ranked){path, 0});
    paths->items[row].value = larger(paths->items[row].value, held);
}

/* A path's sites, one for each thread and size class, add up. */
static void note_paths(struct membership *membership, const struct member *member,
                       const struct search *search) {
    struct search alone = {search->selection, &(struct timeline_options){0}};
    struct holdings holdings = holdings_read(&alone, member);
    VEC_EACH(holding, holdings.list) {
        uint32_t path = (uint32_t)holding->key;
        note_path(membership, key_of(search, member, path), path,
                  most_held(holding, &member->history, WHOLE_RUN));
    }
    holdings_free(&holdings);
}

struct curve *timeline_choose_paths(struct timeline *timeline, const struct members *members,
                                    const struct selection *selection,
                                    const struct timeline_options *options) {
    struct search search = {selection, options};
    choose_largest(timeline, members, &search);
    struct idmap chosen = {0};
    for (uint32_t i = 0; i < timeline->paths.count; i++)
        idmap_add(&chosen, timeline->paths.items[i].key, i);
    for (size_t i = 0; options->grouping && i < options->grouping->wanted.count; i++) {
        uint64_t key = options->grouping->wanted.items[i];
        if (idmap_add(&chosen, key, (uint32_t)timeline->paths.count) == timeline->paths.count)
            VEC_PUSH(timeline->paths, (struct timeline_path){.key = key});
    }
    struct curve *curves = xcalloc(timeline->paths.count, sizeof *curves);
    struct membership membership = {timeline, &chosen, {0}};
    VEC_EACH(member, *members) {
        if (!member->history.group) continue;
        draw_member(curves, &chosen, member, &search);
        note_paths(&membership, member, &search);
    }
    for (size_t i = 0; i < timeline->paths.count; i++) {
        struct timeline_path *path = &timeline->paths.items[i];
        curve_sum(&curves[i], members->count);
        ranking_sort(&path->members);
        if (path->members.count) path->path = path->members.items[0].row;
    }
    idmap_free(&membership.rows);
    idmap_free(&chosen);
    return curves;
}
