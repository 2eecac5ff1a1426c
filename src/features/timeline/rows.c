#include "features/timeline/rows.h"

#include "base/text.h"
#include "features/timeline/builder.h"
#include "model/endings.h"

struct keys {
    const struct profile *profile;
    const struct folding *folding;
    struct idmap growing; /* pairs of a process and a path */
};

static uint64_t key_for(uint32_t frame, bool is_growing) { return idmap_pair(is_growing, frame); }

static uint64_t key_of_path(const void *context, uint32_t process, uint32_t path) {
    const struct keys *keys = context;
    return key_for(sites_place(keys->profile, keys->folding, path),
                   idmap_find(&keys->growing, idmap_pair(process, path)) != IDMAP_NONE);
}

static struct timeline *follow(struct report *report, const struct timeline_rows *rows,
                               size_t largest, size_t growing) {
    struct keys keys = {report->profile, report_library_folding(report), {0}};
    VEC_EACH(row, rows->growth.rows)
        if (row->trend.is_growing) idmap_add(&keys.growing, idmap_pair(row->process, row->path), 0);
    struct path_grouping grouping = {.key = key_of_path, .context = &keys};
    for (size_t i = 0; i < growing && i < rows->growing.list.count; i++)
        VEC_PUSH(grouping.wanted, key_for(rows->growing.list.items[i].frame, true));
    struct timeline *timeline = timeline_new(
        report->selection, &(struct timeline_options){
                               .paths = largest, .range = &report->range, .grouping = &grouping});
    VEC_FREE(grouping.wanted);
    idmap_free(&keys.growing);
    return timeline;
}

static const struct place *growing_place(const struct timeline_rows *rows, uint64_t key) {
    VEC_EACH(place, rows->growing.list)
        if (key == key_for(place->frame, true)) return place;
    return NULL;
}

static void add_rows(struct report *report, struct timeline_rows *rows) {
    struct sites *level = sites_empty(report, report_metric(report, "peak_bytes"));
    VEC_EACH(path, rows->timeline->paths) {
        struct timeline_row row = {path, NULL, growing_place(rows, path->key)};
        for (size_t i = 0; !row.growing && i < path->members.count; i++)
            sites_put(report, level, path->members.items[i].row, path->members.items[i].value);
        VEC_PUSH(rows->list, row);
    }
    VEC_EACH(row, rows->list)
        row->label = sites_chain(report, (uint32_t)row->path->key,
                                 row->growing ? rows->growing.sites : level);
    sites_free(level);
}

static void add_kills(struct timeline_rows *rows, const struct selection *selection) {
    struct kills kills = endings_killed(selection);
    VEC_EACH(killed, kills) {
        struct history history;
        history_read(&history, selection, killed->process);
        int64_t time_ns = history_offset(selection, history.process) + history.end_ns;
        char *text = process_name(history.process);
        text_append(&text, " %s, and was last seen at %s.", killed->how,
                    units_duration(time_ns).text);
        VEC_PUSH(rows->kills, (struct timeline_kill){time_ns, text});
        history_free(&history);
    }
    VEC_SORT(rows->kills, timeline_by_time);
    kills_free(&kills);
}

struct timeline_rows *timeline_rows_new(struct report *report, size_t largest, size_t growing) {
    struct timeline_rows *rows = xcalloc(1, sizeof *rows);
    add_kills(rows, report->selection);
    if (!largest || !report_metric(report, "peak_bytes")) {
        rows->timeline = timeline_new(report->selection, NULL);
        return rows;
    }
    rows->growth = growth_in(report);
    rows->growing = places_of(report, &rows->growth, GROWTH_RISING);
    rows->timeline = follow(report, rows, largest, growing);
    if (rows->timeline->paths.count) add_rows(report, rows);
    return rows;
}

void timeline_rows_free(struct timeline_rows *rows) {
    VEC_EACH(row, rows->list) free(row->label);
    VEC_FREE(rows->list);
    VEC_EACH(kill, rows->kills) free(kill->text);
    VEC_FREE(rows->kills);
    places_free(&rows->growing);
    growth_free(&rows->growth);
    timeline_free(rows->timeline);
    free(rows);
}

bool timeline_ignores_threads(const struct selection *selection) {
    struct selection all_paths = *selection;
    all_paths.paths = NULL;
    return selection_splits_processes(&all_paths);
}
