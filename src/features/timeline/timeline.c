/* timeline.c: the heap and the resident size of all processes, and the points that show them. */
#include "base/bytes.h"
#include "features/timeline/builder.h"

enum { EVEN_STEPS = 240, MAX_MEASURED_POINTS = 300 };

struct curves {
    struct curve heap, resident;
    struct curve *paths; /* one for each of the timeline's */
};

struct times {
    int64_t *items;
    size_t count, capacity;
};

/* Readings from outside are not instantaneous, and so can be a little over the exact peak. */
static void add_reading(struct curve *heap, const struct member *member, int64_t time_ns,
                        int64_t bytes, int64_t peak) {
    if (time_ns != member->history.peak_ns && time_ns < member->history.end_ns)
        curve_set(heap, member, time_ns, bytes < peak ? bytes : peak);
}

/* How long a step's highest value lasted is not known, so it is drawn as an instant. */
static void add_series(struct curve *heap, const struct member *member, int64_t peak) {
    const struct history *history = &member->history;
    const struct series_record *series = history->series;
    int64_t step = history_time(series->step_ns) % (INT64_MAX / SERIES_POINTS);
    int64_t before = 0;
    for (int64_t i = 0; i < SERIES_POINTS; i++) {
        if (!series->points[i].last) continue;
        int64_t last = history_amount(series->points[i].last - 1);
        int64_t highest = history_amount(series->points[i].highest - 1);
        int64_t end_ns = (i + 1) * step < history->end_ns ? (i + 1) * step : history->end_ns;
        if (step && history->peak_ns / step == i) {
            if (highest > last) add_reading(heap, member, history->peak_ns + 1, last, peak);
        } else if (highest > last && highest > before && end_ns > i * step) {
            int64_t middle_ns = i * step + (end_ns - i * step) / 2;
            add_reading(heap, member, middle_ns, highest, peak);
            add_reading(heap, member, middle_ns + 1, last, peak);
        }
        add_reading(heap, member, end_ns, last, peak);
        before = last;
    }
}

static void add_heap(struct curve *heap, const struct member *member) {
    const struct history *history = &member->history;
    uint64_t peak_sum = 0;
    uint64_t end_sum = 0;
    for (size_t i = 0; i < history->group->sites.count; i++) {
        peak_sum += history->site_peak[i];
        end_sum += history->site_allocated[i] - history->site_freed[i];
    }
    int64_t peak = history_amount(peak_sum);
    if (history->series) add_series(heap, member, peak);
    for (size_t i = history->live.first; history->live.values && i < history->moment_count; i++)
        add_reading(heap, member, history_moment(history, i), track_value(&history->live, i), peak);
    curve_set(heap, member, history->peak_ns, peak);
    heap->items[heap->count - 1].is_peak = true;
    curve_set(heap, member, history->end_ns, history_amount(end_sum));
    curve_set(heap, member, history->end_ns + 1, 0);
}

static void add_resident(struct curve *resident, const struct member *member) {
    struct resident_record before = {0};
    for (size_t i = 0; i < member->history.resident_count; i++) {
        struct resident_record now = member->history.resident[i];
        if (now.highest > now.bytes && now.highest > before.bytes) {
            int64_t middle_ns = (int64_t)(before.time_ns + now.time_ns) / 2;
            curve_set(resident, member, middle_ns, history_amount(now.highest));
            curve_set(resident, member, middle_ns + 1, history_amount(now.bytes));
        }
        curve_set(resident, member, (int64_t)now.time_ns, history_amount(now.bytes));
        before = now;
    }
    curve_set(resident, member, member->history.end_ns + 1, 0);
}

static void add_totals(struct curves *curves, struct timeline *timeline,
                       const struct members *members) {
    VEC_EACH(member, *members) {
        const struct history *history = &member->history;
        if (history->group) add_heap(&curves->heap, member);
        add_resident(&curves->resident, member);
        timeline->has_heap |= history->group != NULL;
        timeline->has_resident |= history->resident_count > 0;
        timeline->has_readings |= history->live.values != NULL;
    }
    curve_sum(&curves->heap, members->count);
    curve_sum(&curves->resident, members->count);
}

static int64_t find_peak(const struct curve *heap, int64_t start_ns) {
    struct change peak = {.time_ns = start_ns};
    VEC_EACH(change, *heap)
        if (change->bytes + change->is_peak > peak.bytes) peak = *change;
    return peak.time_ns;
}

/* Even steps, the peak and, if they are few enough, the moments at which paths were read. */
static struct times usual_times(const struct timeline *timeline, const struct members *members,
                                int64_t peak_ns) {
    struct times times = {0};
    VEC_EACH(member, *members)
        for (size_t i = 0; i < member->history.moment_count; i++)
            VEC_PUSH(times, member->offset_ns + history_moment(&member->history, i));
    if (times.count > MAX_MEASURED_POINTS) times.count = 0;
    int64_t step = (timeline->end_ns - timeline->start_ns) / EVEN_STEPS;
    for (int64_t i = 0; i < EVEN_STEPS; i++) VEC_PUSH(times, timeline->start_ns + i * step);
    VEC_PUSH(times, timeline->end_ns);
    VEC_PUSH(times, peak_ns);
    if (peak_ns < timeline->end_ns) VEC_PUSH(times, peak_ns + 1);
    VEC_SORT(times, timeline_by_time);
    return times;
}

/* Adds the start and the end of each spike that would fall between two of the first `count`. */
static void add_spikes(struct times *times, size_t count, const struct curve *curve) {
    for (size_t i = 1; i < count; i++) {
        const struct change *spike = curve_spike(curve, times->items[i - 1], times->items[i]);
        if (!spike) continue;
        VEC_PUSH(*times, spike[0].time_ns);
        VEC_PUSH(*times, spike[1].time_ns);
    }
}

static void add_points(struct timeline *timeline, const struct members *members,
                       const struct curves *curves) {
    int64_t peak_ns = find_peak(&curves->heap, timeline->start_ns);
    struct times times = usual_times(timeline, members, peak_ns);
    size_t usual = times.count;
    add_spikes(&times, usual, &curves->heap);
    add_spikes(&times, usual, &curves->resident);
    for (size_t i = 0; i < timeline->paths.count; i++) add_spikes(&times, usual, &curves->paths[i]);
    VEC_SORT(times, timeline_by_time);
    for (size_t i = 0; i < times.count; i++) {
        int64_t time_ns = times.items[i];
        if (i && time_ns == times.items[i - 1]) continue;
        if (time_ns == peak_ns) timeline->peak = timeline->points.count;
        VEC_PUSH(timeline->points,
                 (struct timeline_point){.time_ns = time_ns,
                                         .heap = curve_at(&curves->heap, time_ns),
                                         .resident = curve_at(&curves->resident, time_ns)});
    }
    VEC_FREE(times);
}

static void add_amounts(struct timeline *timeline, const struct members *members,
                        const struct selection *selection, const struct timeline_options *options) {
    struct curves curves = {0};
    add_totals(&curves, timeline, members);
    if (options->paths && !selection->profile->process_groups.count)
        curves.paths = timeline_choose_paths(timeline, members, selection, options);
    add_points(timeline, members, &curves);
    for (size_t s = 0; s < timeline->paths.count; s++) {
        int64_t *bytes = xcalloc(timeline->points.count, sizeof *bytes);
        for (size_t i = 0; i < timeline->points.count; i++)
            bytes[i] = curve_at(&curves.paths[s], timeline->points.items[i].time_ns);
        timeline->paths.items[s].bytes = bytes;
        VEC_FREE(curves.paths[s]);
    }
    free(curves.paths);
    VEC_FREE(curves.heap);
    VEC_FREE(curves.resident);
}

static struct members read_members(struct timeline *timeline, const struct selection *selection,
                                   const bool *kept) {
    struct members members = {0};
    timeline->end_ns = 1;
    for (uint32_t i = 0; i < selection->profile->processes.count; i++) {
        if (!selection->processes[i] || (kept && !kept[i])) continue;
        struct member member = {.index = (uint32_t)members.count, .process = i};
        history_read(&member.history, selection, i);
        member.offset_ns = history_offset(selection, member.history.process);
        if (!members.count) timeline->start_ns = member.offset_ns;
        if (member.offset_ns + member.history.end_ns > timeline->end_ns)
            timeline->end_ns = member.offset_ns + member.history.end_ns;
        VEC_PUSH(members, member);
    }
    return members;
}

static void locate(struct member *member, const struct timeline *timeline) {
    VEC_EACH(point, timeline->points) {
        member->first_point += point->time_ns < member->offset_ns;
        member->end_point += point->time_ns <= member->offset_ns + member->history.end_ns;
    }
}

struct timeline *timeline_new(const struct selection *selection,
                              const struct timeline_options *options) {
    static const struct timeline_options defaults = {0};
    if (!options) options = &defaults;
    struct timeline *timeline = xcalloc(1, sizeof *timeline);
    timeline->origin_unix_ns = selection_first_process(selection)->record.start_unix_ns;
    struct members members = read_members(timeline, selection, options->processes);
    add_amounts(timeline, &members, selection, options);
    VEC_EACH(member, members) locate(member, timeline);
    if (timeline->has_readings) timeline_add_rates(timeline, &members);
    timeline_add_events(timeline, &members, selection);
    VEC_EACH(member, members) history_free(&member->history);
    VEC_FREE(members);
    return timeline;
}

void timeline_free(struct timeline *timeline) {
    if (!timeline) return;
    VEC_EACH(path, timeline->paths) {
        free(path->bytes);
        VEC_FREE(path->members);
    }
    VEC_EACH(counter, timeline->counters) VEC_FREE(counter->values);
    VEC_FREE(timeline->points);
    VEC_FREE(timeline->paths);
    VEC_FREE(timeline->events);
    VEC_FREE(timeline->counters);
    free(timeline);
}
