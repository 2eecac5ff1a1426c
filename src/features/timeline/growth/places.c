#include "features/timeline/growth/places.h"

#include <math.h>

#include "base/bytes.h"
#include "base/text.h"
#include "features/timeline/history.h"
#include "report/text/spark.h"

/* A shorter rise is more likely a program getting on with its work. */
#define NOTABLE_NS INT64_C(3000000000)

static bool is_of_kind(const struct growth *growth, const struct growth_row *row,
                       enum growth_kind kind) {
    if (kind != GROWTH_NOTABLE) return row->trend.is_growing == (kind == GROWTH_RISING);
    int64_t rising_ns = row->seen.to_ns - row->trend.since_ns;
    return row->trend.is_growing && rising_ns >= NOTABLE_NS &&
           rising_ns >= (growth->seen.to_ns - growth->seen.from_ns) / 2;
}

static double seconds_in(struct time_range range) {
    return (double)(range.to_ns - range.from_ns) / 1e9;
}

static void add_row(struct place *place, const struct growth_row *row) {
    /* Rates of processes that ran together add up, and those of one after another average. */
    place->weight += row->trend.is_growing ? row->trend.bytes_per_second * seconds_in(row->seen)
                                           : (double)row->last;
    place->first += (double)row->first;
    place->last += (double)row->last;
    for (size_t i = 0; i < GROWTH_SHAPE_POINTS; i++) place->shape[i] += (double)row->shape[i];
    if (row->seen.from_ns < place->seen.from_ns) place->seen.from_ns = row->seen.from_ns;
    if (row->seen.to_ns > place->seen.to_ns) place->seen.to_ns = row->seen.to_ns;
}

static int by_weight(const void *left, const void *right) {
    const struct place *a = left;
    const struct place *b = right;
    return ORDER(b->weight, a->weight);
}

/* Sites whose figures are the rows' last readings. */
static struct sites *sites_of(struct report *report, const struct growth *growth,
                              enum growth_kind kind) {
    struct ranking paths = {0};
    struct idmap indices = {0};
    VEC_EACH(row, growth->rows) {
        if (!is_of_kind(growth, row, kind)) continue;
        uint32_t index = idmap_add(&indices, row->path, paths.count);
        if (index >= paths.count) index = VEC_PUSH(paths, (struct ranked){row->path, 0});
        paths.items[index].value = history_add(paths.items[index].value, row->last);
    }
    struct sites *sites = sites_empty(report, report_metric(report, "peak_bytes"));
    VEC_EACH(path, paths) sites_put(report, sites, path->row, path->value);
    idmap_free(&indices);
    VEC_FREE(paths);
    return sites;
}

struct places places_of(struct report *report, const struct growth *growth, enum growth_kind kind) {
    struct places places = {.growth = growth};
    struct idmap by_frame = {0};
    VEC_EACH(row, growth->rows) {
        if (!is_of_kind(growth, row, kind)) continue;
        if (!places.sites) places.sites = sites_of(report, growth, kind);
        uint32_t frame = sites_place(report->profile, places.sites->folding, row->path);
        uint32_t index = idmap_add(&by_frame, frame, (uint32_t)places.list.count);
        if (index >= places.list.count)
            index = VEC_PUSH(places.list, (struct place){.frame = frame, .seen = row->seen});
        add_row(&places.list.items[index], row);
    }
    idmap_free(&by_frame);
    VEC_EACH(place, places.list)
        if (kind != GROWTH_LEVEL) place->weight /= seconds_in(place->seen);
    VEC_SORT(places.list, by_weight);
    return places;
}

void places_free(struct places *places) {
    if (places->sites) sites_free(places->sites);
    VEC_FREE(places->list);
}

struct growth growth_in(const struct report *report) {
    return report_metric(report, "peak_bytes") ? growth_find(report->selection, report->range)
                                               : (struct growth){0};
}

struct figure heap_figure(struct report *report, double bytes) {
    const struct metric *metric = report_metric(report, "peak_bytes");
    return screen_figure(&report->screen, metric, bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX,
                         selection_marks(report->selection, metric));
}

int64_t growth_time_of_point(const struct growth *growth, size_t point) {
    if (point == GROWTH_SHAPE_POINTS - 1) return growth->seen.to_ns;
    return growth->seen.from_ns +
           (growth->seen.to_ns - growth->seen.from_ns) / (GROWTH_SHAPE_POINTS - 1) * (int64_t)point;
}

int64_t place_level_since(const struct place *place, const struct growth *growth) {
    double most = 0;
    for (size_t i = 0; i < GROWTH_SHAPE_POINTS; i++) most = fmax(most, place->shape[i]);
    size_t point = 0;
    while (place->shape[point] < 0.95 * fmin(most, place->last)) point++;
    return growth_time_of_point(growth, point);
}

char *place_rate(const struct place *place) {
    return text_format("+%s", spark_rate(place->weight).text);
}
