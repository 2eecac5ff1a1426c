/* json.c: the timeline, and the call paths that keep growing, for scripts. */
#include "features/timeline/feature.h"
#include "features/timeline/growth/places.h"

static struct json *points_json(const struct timeline *timeline) {
    struct json *list = json_array();
    VEC_EACH(point, timeline->points) {
        struct json *entry = JSON_OBJECT({"time_ns", json_integer(point->time_ns)});
        if (timeline->has_heap) {
            json_set(entry, "heap", json_integer(point->heap));
            json_set(entry, "bytes_per_second",
                     timeline->has_readings ? json_real(point->bytes_per_second) : json_null());
        }
        if (timeline->has_resident) json_set(entry, "resident", json_integer(point->resident));
        json_append(list, entry);
    }
    return list;
}

static struct json *spans_json(const struct report *report, const struct timeline *timeline) {
    struct json *list = json_array();
    struct span_totals totals = timeline_span_totals(timeline, report->range);
    VEC_EACH(total, totals)
        json_append(list, JSON_OBJECT({"kind", json_text(timeline_kind_name(total->first->kind))},
                                      {"name", json_text(total->first->name)},
                                      {"domain", json_text(total->first->domain)},
                                      {"count", json_integer(total->count)},
                                      {"total_ns", json_integer(total->total_ns)}));
    VEC_FREE(totals);
    return list;
}

struct json *timeline_json(struct report *report) {
    struct timeline *timeline = timeline_new(report->selection, NULL);
    struct json *marks = json_array();
    VEC_EACH(event, timeline->events)
        if (!timeline_is_span(event))
            json_append(marks, JSON_OBJECT({"kind", json_text(timeline_kind_name(event->kind))},
                                           {"name", json_text(event->name)},
                                           {"start_ns", json_integer(event->start_ns)},
                                           {"end_ns", json_integer(event->end_ns)}));
    struct json *counters = json_array();
    VEC_EACH(counter, timeline->counters) {
        double last = counter->values.items[counter->values.count - 1].value;
        json_append(counters,
                    JSON_OBJECT({"name", json_text(counter->name)},
                                {"domain", json_text(counter->domain)}, {"last", json_real(last)}));
    }
    struct json *entry =
        JSON_OBJECT({"points", points_json(timeline)}, {"marks", marks},
                    {"spans", spans_json(report, timeline)}, {"counters", counters},
                    {"events_overwritten", json_integer(timeline->events_overwritten)});
    timeline_free(timeline);
    return entry;
}

struct json *growth_json(struct report *report) {
    struct growth growth = growth_in(report);
    struct places places = places_of(report, &growth, GROWTH_RISING);
    struct json *list = json_array();
    VEC_EACH(place, places.list) {
        struct json *entry = json_set_place(json_object(), report->profile, place->frame);
        json_set(entry, "path", json_take_text(sites_chain(report, place->frame, places.sites)));
        json_set(entry, "bytes_per_second", json_real(place->weight));
        json_set(entry, "bytes", json_integer(sums_value(places.sites->by_frame, place->frame, 0)));
        json_append(list, entry);
    }
    places_free(&places);
    growth_free(&growth);
    return list;
}
