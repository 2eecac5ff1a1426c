/* json.c: the key "lifetimes". */
#include "features/lifetimes/feature.h"

enum { USUAL_PLACES = 20 };

static struct json *describe_place(const struct profile *profile,
                                   const struct lifetime_place *place) {
    struct json *entry = json_set_place(json_object(), profile, place->frame);
    json_set(entry, "freed_count", json_integer(place->freed));
    json_set(entry, "short_lived_count", json_integer(place->short_lived));
    json_set(entry, "untimed_count", json_integer(place->untimed));
    struct json *histogram = json_set_array(entry, "histogram");
    for (size_t number = 0; number < LIFETIME_CLASSES; number++)
        json_append(histogram, JSON_OBJECT({"up_to", json_integer_if(number < LIFETIME_CLASSES - 1,
                                                                     lifetime_class_limit(number))},
                                           {"count", json_integer(place->counts[number])}));
    struct json *freers = json_set_array(entry, "freed_at");
    VEC_EACH(freer, place->freers) {
        struct json *one = json_set_place(json_object(), profile, freer->row);
        json_set(one, "count", json_integer(freer->value));
        json_append(freers, one);
    }
    return entry;
}

struct json *lifetimes_json(struct report *report) {
    const struct metric *metric = report_metric(report, "short_lived_count");
    if (!metric) return NULL;
    size_t all;
    struct lifetime_places places =
        lifetime_places_of(report->selection, report_folding(report, metric),
                           report->limit ? report->limit : USUAL_PLACES, &all);
    struct json *list = json_array();
    VEC_EACH(place, places) json_append(list, describe_place(report->profile, place));
    lifetime_places_free(&places);
    return list;
}
