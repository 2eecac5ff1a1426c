#include "features/timeline/history.h"

#include "base/clock.h"

/* Several times what the launcher keeps; only a false file has more. */
enum { MAX_RECORDS = 1024 };

static const uint64_t *column_of(const struct selection *selection, const struct group *group,
                                 const char *name) {
    const struct metric *metric = selection_metric(selection, name);
    for (size_t i = 0; metric && i < group->column_count; i++)
        if (group->columns[i].metric == metric->id) return group->columns[i].words;
    return NULL;
}

/* Returns the image's own id for the group, or 0. */
static uint32_t find_group(struct history *history, const struct selection *selection) {
    for (uint32_t id = 1; id < history->process->group_count; id++) {
        const struct group *group = process_metric_group(selection->profile, history->process, id);
        history->site_peak = column_of(selection, group, "peak_bytes");
        if (!history->site_peak) continue;
        history->site_allocated = column_of(selection, group, "alloc_bytes");
        history->site_freed = column_of(selection, group, "freed_bytes");
        if (!history->site_allocated || !history->site_freed) continue;
        history->group = group;
        return id;
    }
    return 0;
}

static int64_t later(int64_t time, uint64_t other) {
    return history_time(other) > time ? history_time(other) : time;
}

/* The last sign of life, for a process that was killed with its launcher. */
static int64_t last_seen(const struct history *history) {
    struct image *image = history->process->image;
    int64_t time = 0;
    if (history->resident_count)
        time = later(time, history->resident[history->resident_count - 1].time_ns);
    if (history->moment_count)
        time = later(time, history->moments[history->moment_count - 1].time_ns + 1);
    for (uint64_t i = 0; history->series && i < SERIES_POINTS; i++)
        if (history->series->points[i].last) time = later(time, i * history->series->step_ns);
    size_t count;
    const struct timed_record *timed = IMAGE_RECORDS(image, TABLE_TIMED, &count);
    for (size_t i = 0; i < count; i++)
        time = later(later(time, timed[i].start_ns), timed[i].end_ns);
    return time;
}

static int64_t find_end(const struct history *history) {
    const struct process *process = history->process;
    bool has_stopped = !process->running || process->record.flags & PROCESS_RAN_ON;
    if (process->record.end_ns && has_stopped) return history_time(process->record.end_ns);
    if (!process->running) return last_seen(history);
    uint64_t unix_ns = clock_read(CLOCK_REALTIME);
    return later(last_seen(history),
                 (uint64_t)history_amount(unix_ns - process->record.start_unix_ns));
}

/* How many records at the start are in order and before the end. Each starts with its time. */
static size_t count_in_order(const void *records, size_t size, size_t count, int64_t end_ns) {
    uint64_t before = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t time;
        memcpy(&time, (const char *)records + i * size, sizeof time);
        if (time <= before || time >= (uint64_t)end_ns || i == MAX_RECORDS) return i;
        before = time;
    }
    return count;
}

static void read_tracks(struct history *history, uint32_t group, size_t stored_moments) {
    struct image *image = history->process->image;
    size_t count;
    size_t left;
    const struct track_record *records = IMAGE_RECORDS(image, TABLE_TRACKS, &count);
    const int64_t *values = IMAGE_RECORDS(image, TABLE_TRACK_VALUES, &left);
    for (size_t i = 0; values && i < count; i++) {
        const struct track_record *record = &records[i];
        size_t length = stored_moments - record->first_moment;
        if (record->first_moment > stored_moments || length > left) return;
        struct track track = {process_path(history->process, record->node), record->first_moment,
                              values};
        values += length;
        left -= length;
        if (record->group != group || track.first >= history->moment_count) continue;
        if (record->kind == TRACK_PATH && track.path) VEC_PUSH(history->paths, track);
        if (record->kind == TRACK_LIVE) history->live = track;
        if (record->kind == TRACK_ALLOC_BYTES) history->allocated_bytes = track;
    }
}

void history_read(struct history *history, const struct selection *selection, uint32_t process) {
    *history = (struct history){.process = &selection->profile->processes.items[process]};
    struct image *image = history->process->image;
    uint32_t group = find_group(history, selection);
    size_t count;
    const struct series_record *series = IMAGE_RECORDS(image, TABLE_SERIES, &count);
    for (size_t i = 0; group && i < count; i++)
        if (series[i].group == group) history->series = &series[i];
    history->resident = IMAGE_RECORDS(image, TABLE_RESIDENT, &history->resident_count);
    history->moments = IMAGE_RECORDS(image, TABLE_MOMENTS, &history->moment_count);

    history->peak_ns = later(1, group ? history->group->record.peak_ns : 0);
    history->end_ns = find_end(history);
    if (history->end_ns <= history->peak_ns) history->end_ns = history->peak_ns + 1;

    size_t stored_moments = history->moment_count;
    history->resident_count = count_in_order(history->resident, sizeof *history->resident,
                                             history->resident_count, history->end_ns);
    history->moment_count =
        count_in_order(history->moments, sizeof *history->moments, stored_moments, history->end_ns);
    if (group) read_tracks(history, group, stored_moments);
}

void history_free(struct history *history) { VEC_FREE(history->paths); }

int64_t history_offset(const struct selection *selection, const struct process *process) {
    return history_time(process->record.start_unix_ns -
                        selection_first_process(selection)->record.start_unix_ns);
}
