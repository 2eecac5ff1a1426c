#include "features/timeline/growth/growth.h"

#include "base/bytes.h"
#include "features/timeline/growth/turnover.h"
#include "features/timeline/history.h"

/* A process's moments that lie in the range. */
struct window {
    struct history history;
    uint32_t process;
    int64_t *times_ns; /* of all its moments, on the timeline */
    int64_t end_ns;    /* of the process, likewise */
    size_t first, end;
    bool may_hold_teardown;
};

/* `values` has room for all of the history's moments. */
static struct readings read_track(const struct window *window, const struct track *track,
                                  int64_t *values) {
    size_t first = track->first > window->first ? track->first : window->first;
    struct readings readings = {window->times_ns + first, values, 0, first == 0};
    for (size_t i = first; i < window->end; i++) values[readings.count++] = track_value(track, i);
    if (window->may_hold_teardown) readings.count = trend_before_teardown(&readings);
    return readings;
}

static void open_window(struct window *window, const struct selection *selection,
                        struct time_range range) {
    struct history *history = &window->history;
    history_read(history, selection, window->process);
    int64_t offset_ns = history_offset(selection, history->process);
    window->end_ns = offset_ns + history->end_ns;
    window->times_ns = xcalloc(history->moment_count, sizeof *window->times_ns);
    for (size_t i = 0; history->live.values && i < history->moment_count; i++) {
        window->times_ns[i] = offset_ns + history_moment(history, i);
        window->first += window->times_ns[i] < range.from_ns;
        window->end += window->times_ns[i] <= range.to_ns;
    }
    window->may_hold_teardown = !history->process->running && window->end == history->moment_count;
    if (!history->live.values || window->end <= window->first || window->end <= history->live.first)
        return;
    /* While one path is being freed, the others stand still, which is not levelling off. */
    int64_t *values = xcalloc(history->moment_count, sizeof *values);
    struct readings whole = read_track(window, &history->live, values);
    window->end = (size_t)(whole.times_ns - window->times_ns) + whole.count;
    free(values);
}

/* A process counts for one step past its end, so that those which end together do so here too. */
static void trace_shape(struct growth_row *row, const struct readings *readings,
                        struct time_range seen, int64_t end_ns) {
    int64_t step = (seen.to_ns - seen.from_ns) / (GROWTH_SHAPE_POINTS - 1);
    size_t next = 0;
    for (int64_t i = 0; i < GROWTH_SHAPE_POINTS; i++) {
        int64_t time_ns = i == GROWTH_SHAPE_POINTS - 1 ? seen.to_ns : seen.from_ns + i * step;
        while (next < readings->count && readings->times_ns[next] <= time_ns) next++;
        row->shape[i] = next && time_ns - step <= end_ns ? readings->values[next - 1] : 0;
    }
}

static int by_rate(const void *left, const void *right) {
    return ORDER(((const struct growth_row *)right)->trend.bytes_per_second,
                 ((const struct growth_row *)left)->trend.bytes_per_second);
}

/* A full cache that one path filled and another refreshes moves its bytes between them. */
static void discount_replacements(struct growth_row *rows, size_t count, double fall) {
    qsort(rows, count, sizeof *rows, by_rate);
    double left = fall;
    for (size_t i = 0; i < count && rows[i].trend.bytes_per_second > fall / 10; i++) {
        if (rows[i].trend.bytes_per_second > 1.5 * left) continue;
        left -= rows[i].trend.bytes_per_second;
        rows[i].trend.is_growing = false;
    }
}

static void add_rows(struct growth *growth, const struct window *window,
                     const struct selection *selection) {
    int64_t *values = xcalloc(window->history.moment_count, sizeof *values);
    size_t first_row = growth->rows.count;
    double fall = 0;
    VEC_EACH(track, window->history.paths) {
        struct readings readings = read_track(window, track, values);
        if (readings.count < TREND_MIN_READINGS) continue;
        fall += trend_fall(&readings);
        struct growth_row row = {
            .path = track->path,
            .process = window->process,
            .trend = trend_of(&readings),
            .seen = {readings.times_ns[0], readings.times_ns[readings.count - 1]},
            .first = values[0],
            .last = values[readings.count - 1],
        };
        trace_shape(&row, &readings, growth->seen, window->end_ns);
        if (row.trend.held) VEC_PUSH(growth->rows, row);
    }
    free(values);
    if (growth->rows.count == first_row) return;
    struct growth_row *rows = &growth->rows.items[first_row];
    size_t count = growth->rows.count - first_row;
    turnover_deduct(&window->history, selection, window->first, window->end, rows, count);
    discount_replacements(rows, count, fall);
    /* Only now, so that a filter does not change what a path is judged to replace. */
    growth->rows.count = first_row;
    for (size_t i = 0; i < count; i++)
        if (!selection->paths || selection->paths[rows[i].path])
            growth->rows.items[growth->rows.count++] = rows[i];
}

static void include(struct growth *growth, const struct window *window) {
    size_t count = window->end > window->first ? window->end - window->first : 0;
    if (count > growth->max_readings) growth->max_readings = count;
    if (count < TREND_MIN_READINGS) return;
    int64_t from_ns = window->times_ns[window->first];
    int64_t to_ns = window->times_ns[window->end - 1];
    if (!growth->seen.to_ns || from_ns < growth->seen.from_ns) growth->seen.from_ns = from_ns;
    if (to_ns > growth->seen.to_ns) growth->seen.to_ns = to_ns;
}

struct growth growth_find(const struct selection *selection, struct time_range range) {
    struct growth growth = {0};
    VEC(struct window) windows = {0};
    for (uint32_t i = 0; i < selection->profile->processes.count; i++) {
        if (!selection->processes[i]) continue;
        struct window window = {.process = i};
        open_window(&window, selection, range);
        include(&growth, &window);
        VEC_PUSH(windows, window);
    }
    VEC_EACH(window, windows) {
        if (window->end >= window->first + TREND_MIN_READINGS) add_rows(&growth, window, selection);
        history_free(&window->history);
        free(window->times_ns);
    }
    VEC_FREE(windows);
    return growth;
}

void growth_free(struct growth *growth) { VEC_FREE(growth->rows); }
