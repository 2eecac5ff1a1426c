/* page.c: what the growth view says, for the page. */
#include <math.h>

#include "base/text.h"
#include "features/timeline/feature.h"
#include "report/text/spark.h"

static struct json *amount(double bytes) { return json_integer((int64_t)fmin(bytes, 0x1p62)); }

static struct json *label_of(struct page *page, struct report *report, const struct places *places,
                             const struct place *place) {
    struct ranking paths = sites_paths(report, places->sites, place->frame);
    ranking_sort(&paths);
    uint32_t heaviest = paths.count ? paths.items[0].row : 0;
    VEC_FREE(paths);
    return timeline_page_label(page, report, heaviest,
                               sites_chain(report, place->frame, places->sites));
}

/* The sum of the weights of the places from `first` on. */
static double weight_from(const struct places *places, size_t first) {
    double weight = 0;
    for (size_t i = first; i < places->list.count; i++) weight += places->list.items[i].weight;
    return weight;
}

static void add_growing(struct page *page, struct report *report, const struct timeline_rows *rows,
                        struct json *entry) {
    const struct places *places = &rows->growing;
    struct json *list = json_set_array(entry, "growing");
    for (size_t i = 0; i < places->list.count && i < GROWING_ROWS; i++) {
        const struct place *place = &places->list.items[i];
        size_t row = 0;
        while (row < rows->list.count && rows->list.items[row].growing != place) row++;
        json_append(list, JSON_OBJECT({"label", label_of(page, report, places, place)},
                                      {"rate", json_take_text(place_rate(place))},
                                      {"bytesPerSecond", json_real(place->weight)},
                                      {"first", amount(place->first)},
                                      {"last", amount(place->last)}, {"row", json_integer(row)}));
    }
    if (places->list.count > GROWING_ROWS)
        json_set(
            entry, "otherGrowing",
            json_take_text(text_format("other places (%zu): +%s", places->list.count - GROWING_ROWS,
                                       spark_rate(weight_from(places, GROWING_ROWS)).text)));
}

static void add_level(struct page *page, struct report *report, const struct growth *growth,
                      struct json *entry) {
    struct places places = places_of(report, growth, GROWTH_LEVEL);
    struct json *list = json_set_array(entry, "level");
    for (size_t i = 0; i < places.list.count && i < LEVEL_ROWS; i++) {
        const struct place *place = &places.list.items[i];
        json_append(list, JSON_OBJECT({"label", label_of(page, report, &places, place)},
                                      {"holds", amount(place->weight)},
                                      {"since", json_integer(place_level_since(place, growth))}));
    }
    if (places.list.count > LEVEL_ROWS)
        json_set(entry, "otherLevel",
                 JSON_OBJECT({"count", json_integer(places.list.count - LEVEL_ROWS)},
                             {"holds", amount(weight_from(&places, LEVEL_ROWS))}));
    if (places.list.count) json_set(entry, "remark", json_take_text(growth_older_remark(report)));
    places_free(&places);
}

/* Whether any is a finding. Most paths of a program that is getting on with its work rise too. */
static bool is_notable(struct report *report, const struct growth *growth) {
    struct places places = places_of(report, growth, GROWTH_NOTABLE);
    bool found = false;
    VEC_EACH(place, places.list) found |= place->last - place->first >= NOTABLE_GAIN;
    places_free(&places);
    return found;
}

struct json *growth_page(struct page *page, struct report *report,
                         const struct timeline_rows *rows) {
    const struct growth *growth = &rows->growth;
    struct json *entry = JSON_OBJECT({"notable", json_bool(is_notable(report, growth))});
    if (growth->max_readings < TREND_MIN_READINGS)
        json_set(entry, "tooFew", json_take_text(growth_too_few(report, growth)));
    else
        json_set(entry, "title", json_take_text(growth_title(growth)));
    add_growing(page, report, rows, entry);
    add_level(page, report, growth, entry);
    return entry;
}
