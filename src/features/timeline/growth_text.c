/* growth_text.c: the view, the finding and the JSON of call paths whose live bytes keep rising. */
#include <math.h>

#include "base/bytes.h"
#include "base/text.h"
#include "features/timeline/history.h"
#include "features/timeline/over_time.h"
#include "report/findings.h"
#include "report/text/spark.h"

enum { GROWING_ROWS = 20, LEVEL_ROWS = 5, MAX_FINDINGS = 2, NOTABLE_GAIN = 2048 };

/* A shorter rise is more likely a program getting on with its work. */
#define NOTABLE_NS INT64_C(3000000000)

/* The rows whose paths one frame answers for. */
struct place {
    uint32_t frame;
    double weight; /* bytes a second if it is growing, and otherwise bytes */
    double first, last, shape[GROWTH_SHAPE_POINTS];
    struct time_range seen;
};

struct places {
    const struct growth *growth;
    struct sites *sites; /* with the rows' paths alone, so that chains name their callers */
    VEC(struct place) list;
};

typedef bool row_test(const struct growth *growth, const struct growth_row *row);

static bool is_growing(const struct growth *growth, const struct growth_row *row) {
    (void)growth;
    return row->trend.is_growing;
}

static bool is_level(const struct growth *growth, const struct growth_row *row) {
    return !is_growing(growth, row);
}

static bool is_notable(const struct growth *growth, const struct growth_row *row) {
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
static struct sites *sites_of(struct report *report, const struct growth *growth, row_test *test) {
    struct ranking paths = {0};
    struct idmap indices = {0};
    VEC_EACH(row, growth->rows) {
        if (!test(growth, row)) continue;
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

static struct places places_of(struct report *report, const struct growth *growth, row_test *test) {
    struct places places = {.growth = growth};
    struct idmap by_frame = {0};
    VEC_EACH(row, growth->rows) {
        if (!test(growth, row)) continue;
        if (!places.sites) places.sites = sites_of(report, growth, test);
        uint32_t site = places.sites->folding->sites[row->path];
        uint32_t frame = path_frame_id(report->profile, site);
        uint32_t index = idmap_add(&by_frame, frame, (uint32_t)places.list.count);
        if (index >= places.list.count)
            index = VEC_PUSH(places.list, (struct place){.frame = frame, .seen = row->seen});
        add_row(&places.list.items[index], row);
    }
    idmap_free(&by_frame);
    VEC_EACH(place, places.list)
        if (test != is_level) place->weight /= seconds_in(place->seen);
    VEC_SORT(places.list, by_weight);
    return places;
}

static void places_free(struct places *places) {
    if (places->sites) sites_free(places->sites);
    VEC_FREE(places->list);
}

static struct growth report_growth(const struct report *report) {
    return report_metric(report, "peak_bytes") ? growth_find(report->selection, report->range)
                                               : (struct growth){0};
}

static struct figure bytes_figure(struct report *report, double bytes) {
    const struct metric *metric = report_metric(report, "peak_bytes");
    return screen_figure(&report->screen, metric, bytes < 0x1p62 ? (int64_t)bytes : INT64_MAX,
                         selection_marks(report->selection, metric));
}

static int64_t time_of_point(const struct growth *growth, size_t point) {
    if (point == GROWTH_SHAPE_POINTS - 1) return growth->seen.to_ns;
    return growth->seen.from_ns +
           (growth->seen.to_ns - growth->seen.from_ns) / (GROWTH_SHAPE_POINTS - 1) * (int64_t)point;
}

/* When the place came near to what it holds in the end, or to the most that it held at once. */
static int64_t level_since(const struct place *place, const struct growth *growth) {
    double most = 0;
    for (size_t i = 0; i < GROWTH_SHAPE_POINTS; i++) most = fmax(most, place->shape[i]);
    size_t point = 0;
    while (place->shape[point] < 0.95 * fmin(most, place->last)) point++;
    return time_of_point(growth, point);
}

/* Blank before the place's first reading, as it may have held anything then. */
static char *draw_shape(const struct screen *screen, const struct place *place,
                        const struct growth *growth) {
    double shape[GROWTH_SHAPE_POINTS];
    for (size_t i = 0; i < GROWTH_SHAPE_POINTS; i++)
        shape[i] = time_of_point(growth, i) < place->seen.from_ns ? NAN : place->shape[i];
    return spark_from_zero(screen, shape, GROWTH_SHAPE_POINTS);
}

static void add_place(struct table *table, struct report *report, const struct places *places,
                      const struct place *place, bool growing) {
    char *rate = text_format("+%s", spark_rate(place->weight).text);
    table_cell(table, growing ? rate : bytes_figure(report, place->weight).text);
    table_cell(table, growing ? bytes_figure(report, place->first).text
                              : units_duration(level_since(place, places->growth)).text);
    if (growing) table_cell(table, bytes_figure(report, place->last).text);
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
        table_cell(&table, growing ? spark_rate(rest).text : bytes_figure(report, rest).text);
        table_label(&table, "other places (%zu)", places->list.count - limit);
    }
    table_print(&table, &report->screen);
}

static void print_groups(struct report *report, const struct growth *growth) {
    struct places growing = places_of(report, growth, is_growing);
    struct places level = places_of(report, growth, is_level);
    summary_heading(report, growing.list.count ? "GROWING" : "Nothing keeps growing.");
    if (growing.list.count) print_places(report, &growing, true);
    if (level.list.count) {
        summary_heading(report, "LEVELLED OFF");
        print_places(report, &level, false);
        int64_t older = (int64_t)selection_statistic(report->selection, COUNTER_OLDER_FREED_BYTES);
        char *text =
            text_format("%s in blocks from before the attach or the fork was freed. A path "
                        "that only replaces such blocks counts as level.",
                        units_bytes(older).text);
        if (older >= NOTABLE_GAIN && !*report->selection->heap)
            screen_wrap(&report->screen, STYLE_PLAIN, "", 0, text);
        free(text);
    }
    places_free(&growing);
    places_free(&level);
}

static char *explain_too_few(const struct report *report, const struct growth *growth) {
    if (profile_is_merged(report->profile))
        return xstrdup("A merged file keeps no readings of call paths; name the run's directory.");
    bool is_whole = !report->range.from_ns && report->range.to_ns == INT64_MAX;
    return text_format("Growth needs %d readings of a process's call paths, and there %s %zu. %s",
                       TREND_MIN_READINGS, growth->max_readings == 1 ? "is" : "are",
                       growth->max_readings,
                       is_whole ? "cairn run takes them while the program runs: let it run longer."
                                : "Widen --from and --to.");
}

static bool print_growth(struct report *report, struct error *err) {
    if (!report_metric(report, "peak_bytes"))
        return error_set(err, "this run recorded no heap; record it again with -e MEMLEAK");
    struct growth growth = report_growth(report);
    if (growth.max_readings >= TREND_MIN_READINGS) {
        report_title(report,
                     text_format("live bytes from %s to %s, in %zu readings",
                                 units_duration(growth.seen.from_ns).text,
                                 units_duration(growth.seen.to_ns).text, growth.max_readings));
        print_groups(report, &growth);
    } else {
        char *why = explain_too_few(report, &growth);
        screen_wrap(&report->screen, STYLE_YELLOW, "", 0, why);
        free(why);
    }
    growth_free(&growth);
    return true;
}

const struct view view_growth = {"growth", "call paths whose live bytes keep rising, and how fast",
                                 false, print_growth};

extern const struct finding_kind finding_growing;

static void find_growing(struct report *report, struct findings *findings) {
    struct growth growth = report_growth(report);
    struct places places = places_of(report, &growth, is_notable);
    size_t found = 0;
    VEC_EACH(place, places.list) {
        if (place->last - place->first < NOTABLE_GAIN) continue;
        if (found++ == MAX_FINDINGS || place->weight < places.list.items[0].weight / 20) break;
        char *text = text_format("+%s, to %s", spark_rate(place->weight).text,
                                 bytes_figure(report, place->last).text);
        VEC_PUSH(findings->list, (struct finding){.kind = &finding_growing,
                                                  .sites = places.sites,
                                                  .frame = place->frame,
                                                  .text = text});
    }
    if (places.sites) VEC_PUSH(findings->owned, places.sites);
    VEC_FREE(places.list);
    growth_free(&growth);
}

const struct finding_kind finding_growing = {
    "GROWING",
    "What this place holds rose for most of the run, and was still rising at its end. In a "
    "program that keeps running that is a leak, even if it is all freed at exit. --view growth "
    "shows the rest, and --from leaves out a warm-up.",
    STYLE_RED, find_growing};

void growth_json(struct report *report, json_t *root) {
    struct growth growth = report_growth(report);
    struct places places = places_of(report, &growth, is_growing);
    json_t *list = json_array();
    VEC_EACH(place, places.list) {
        const struct frame *frame = &report->profile->frames.items[place->frame];
        char *chain = sites_chain(report, place->frame, places.sites);
        json_array_append_new(
            list, json_pack("{so so sI so sf sI}", "function",
                            json_text(report->profile->functions.items[frame->function].name),
                            "file", json_text(frame->file), "line", (json_int_t)frame->line, "path",
                            json_text(chain), "bytes_per_second", place->weight, "bytes",
                            (json_int_t)sums_value(places.sites->by_frame, place->frame, 0)));
        free(chain);
    }
    json_object_set_new(root, "growth", list);
    places_free(&places);
    growth_free(&growth);
}
