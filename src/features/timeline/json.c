/* json.c: the timeline, and the call paths that keep growing, for scripts. */
#include "features/timeline/feature.h"
#include "features/timeline/growth_sites.h"

static json_t *points_json(const struct timeline *timeline) {
    json_t *list = json_array();
    VEC_EACH(point, timeline->points) {
        json_t *entry = json_pack("{sI}", "time_ns", (json_int_t)point->time_ns);
        if (timeline->has_heap) {
            json_object_set_new(entry, "heap", json_integer(point->heap));
            json_object_set_new(entry, "bytes_per_second",
                                timeline->has_readings ? json_real(point->bytes_per_second)
                                                       : json_null());
        }
        if (timeline->has_resident)
            json_object_set_new(entry, "resident", json_integer(point->resident));
        json_array_append_new(list, entry);
    }
    return list;
}

static json_t *spans_json(const struct report *report, const struct timeline *timeline) {
    json_t *list = json_array();
    struct span_totals totals = timeline_span_totals(timeline, report->range);
    VEC_EACH(total, totals)
        json_array_append_new(
            list,
            json_pack("{ss so so sI sI}", "kind", timeline_kind_name(total->first->kind), "name",
                      json_text(total->first->name), "domain", json_text(total->first->domain),
                      "count", (json_int_t)total->count, "total_ns", (json_int_t)total->total_ns));
    VEC_FREE(totals);
    return list;
}

json_t *timeline_json(struct report *report) {
    struct timeline *timeline = timeline_new(report->selection, NULL);
    json_t *marks = json_array();
    VEC_EACH(event, timeline->events)
        if (!timeline_is_span(event))
            json_array_append_new(
                marks, json_pack("{ss so sI sI}", "kind", timeline_kind_name(event->kind), "name",
                                 json_text(event->name), "start_ns", (json_int_t)event->start_ns,
                                 "end_ns", (json_int_t)event->end_ns));
    json_t *counters = json_array();
    VEC_EACH(counter, timeline->counters)
        json_array_append_new(counters,
                              json_pack("{so so sf}", "name", json_text(counter->name), "domain",
                                        json_text(counter->domain), "last",
                                        counter->values.items[counter->values.count - 1].value));
    json_t *entry = json_pack("{so so so so sI}", "points", points_json(timeline), "marks", marks,
                              "spans", spans_json(report, timeline), "counters", counters,
                              "events_overwritten", (json_int_t)timeline->events_overwritten);
    timeline_free(timeline);
    return entry;
}

json_t *growth_json(struct report *report) {
    struct growth growth = growth_in(report);
    struct places places = places_of(report, &growth, GROWTH_RISING);
    json_t *list = json_array();
    VEC_EACH(place, places.list) {
        char *chain = sites_chain(report, place->frame, places.sites);
        json_t *figures =
            json_pack("{so sf sI}", "path", json_text(chain), "bytes_per_second", place->weight,
                      "bytes", (json_int_t)sums_value(places.sites->by_frame, place->frame, 0));
        json_array_append_new(list, json_place(report->profile, place->frame, figures));
        free(chain);
    }
    places_free(&places);
    growth_free(&growth);
    return list;
}
