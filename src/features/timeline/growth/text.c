/* text.c: the view of call paths whose live bytes keep rising, or have levelled off. */
#include <math.h>

#include "base/text.h"
#include "features/timeline/feature.h"
#include "features/timeline/growth/places.h"
#include "features/timeline/rows.h"
#include "report/text/spark.h"

/* Blank before the place's first reading, as it may have held anything then. */
static char *draw_shape(const struct screen *screen, const struct place *place,
                        const struct growth *growth) {
    double shape[GROWTH_SHAPE_POINTS];
    for (size_t i = 0; i < GROWTH_SHAPE_POINTS; i++)
        shape[i] = growth_time_of_point(growth, i) < place->seen.from_ns ? NAN : place->shape[i];
    return spark_from_zero(screen, shape, GROWTH_SHAPE_POINTS);
}

static void add_place(struct table *table, struct report *report, const struct places *places,
                      const struct place *place, bool growing) {
    char *rate = place_rate(place);
    table_cell(table, growing ? rate : heap_figure(report, place->weight).text);
    table_cell(table, growing ? heap_figure(report, place->first).text
                              : units_duration(place_level_since(place, places->growth)).text);
    if (growing) table_cell(table, heap_figure(report, place->last).text);
    char *shape = draw_shape(&report->screen, place, places->growth);
    table_cell(table, shape);
    char *chain = sites_chain(report, place->frame, places->sites);
    table_label(table, "%s", chain);
    free(chain);
    free(shape);
    free(rate);
}

static void print_places(struct report *report, const struct places *places, bool growing) {
    size_t limit = report->limit ? report->limit : growing ? GROWING_ROWS : LEVEL_ROWS;
    struct table table = growing ? TABLE_OF("rate", "at first", "at last", "over time", "call path")
                                 : TABLE_OF("holds", "since", "over time", "call path");
    double rest = 0;
    for (size_t i = 0; i < places->list.count; i++) {
        if (i < limit)
            add_place(&table, report, places, &places->list.items[i], growing);
        else
            rest += places->list.items[i].weight;
    }
    if (places->list.count > limit) {
        table_cell(&table, growing ? spark_rate(rest).text : heap_figure(report, rest).text);
        table_label(&table, "other places (%zu)", places->list.count - limit);
    }
    table_print(&table, &report->screen);
}

char *growth_older_remark(const struct report *report) {
    int64_t older = (int64_t)selection_statistic(report->selection, COUNTER_OLDER_FREED_BYTES);
    if (older < NOTABLE_GAIN || *report->selection->heap) return NULL;
    return text_format("%s in blocks from before the attach or the fork was freed. A path "
                       "that only replaces such blocks counts as level.",
                       units_bytes(older).text);
}

static void print_groups(struct report *report, const struct growth *growth) {
    struct places growing = places_of(report, growth, GROWTH_RISING);
    struct places level = places_of(report, growth, GROWTH_LEVEL);
    summary_heading(report, growing.list.count ? "GROWING" : "Nothing keeps growing.");
    if (growing.list.count) print_places(report, &growing, true);
    if (level.list.count) {
        summary_heading(report, "LEVELLED OFF");
        print_places(report, &level, false);
        char *text = growth_older_remark(report);
        if (text) screen_wrap(&report->screen, STYLE_PLAIN, "", 0, text);
        free(text);
    }
    places_free(&growing);
    places_free(&level);
}

char *growth_title(const struct growth *growth) {
    return text_format("live bytes from %s to %s, in %zu readings",
                       units_duration(growth->seen.from_ns).text,
                       units_duration(growth->seen.to_ns).text, growth->max_readings);
}

char *growth_too_few(const struct report *report, const struct growth *growth) {
    if (profile_is_merged(report->profile))
        return xstrdup("A merged file keeps no readings of call paths; name the run's directory.");
    bool is_whole = !report->range.from_ns && report->range.to_ns == INT64_MAX;
    return text_format("Growth needs %d readings of a process's call paths, and there %s %zu. %s",
                       TREND_MIN_READINGS, growth->max_readings == 1 ? "is" : "are",
                       growth->max_readings,
                       is_whole ? "cairn run takes them while the program runs: let it run longer."
                                : "Widen --from and --to.");
}

bool growth_view(struct report *report, struct error *err) {
    if (!report_metric(report, "peak_bytes"))
        return error_set(err, "this run recorded no heap; record it again with -e MEMLEAK");
    struct growth growth = growth_in(report);
    if (growth.max_readings >= TREND_MIN_READINGS) {
        report_title(report, growth_title(&growth));
        if (timeline_ignores_threads(report->selection))
            screen_wrap(&report->screen, STYLE_YELLOW, "", 0, TIMELINE_BY_PROCESS);
        print_groups(report, &growth);
    } else {
        char *why = growth_too_few(report, &growth);
        screen_wrap(&report->screen, STYLE_YELLOW, "", 0, why);
        free(why);
    }
    growth_free(&growth);
    return true;
}
