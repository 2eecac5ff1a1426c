/* page.c: the split of resident memory, and what lies outside the heap, for the page. */
#include "features/resident/feature.h"

static struct json *describe_split(const struct resident_split *split) {
    if (!split->known) return json_null();
    struct json *entry = JSON_OBJECT({"total", json_integer(split->total)},
                                     {"estimated", json_bool(split->estimated)});
    struct json *parts = json_set_array(entry, "parts");
    for (size_t i = 0; i < RESIDENT_PARTS; i++) json_append(parts, json_integer(split->parts[i]));
    json_append(parts, json_integer(split->remainder));
    if (split->flags & RESIDENT_SWEPT) json_set(entry, "pinned", json_integer(split->free.pinned));
    return entry;
}

struct json *resident_page(struct page *page, struct report *report) {
    (void)page;
    struct json *entry = json_object();
    struct json *labels = json_set_array(entry, "labels");
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        json_append(labels, json_text(resident_parts[i].label));
    json_append(labels, json_text("unexplained"));
    struct json *list = json_set_array(entry, "processes");
    for (size_t i = 0; i < report->profile->processes.count; i++) {
        if (!report->selection->processes[i]) continue;
        struct resident resident =
            resident_of(report->profile, &report->profile->processes.items[i]);
        if (!resident.peak.known && !resident.end.known) continue;
        json_append(list, JSON_OBJECT({"process", json_integer(i)},
                                      {"peak", describe_split(&resident.peak)},
                                      {"end", describe_split(&resident.end)}));
    }
    if (json_count(list)) return entry;
    json_free(entry);
    return NULL;
}

struct json *outside_page(struct page *page, struct report *report) {
    (void)page;
    const struct outside *outside = outside_in(report);
    if (!outside->process) return json_null();
    return JSON_OBJECT({"bytes", json_integer(outside->bytes)},
                       {"anonymous", json_integer(outside->anonymous)},
                       {"lowerBound", json_bool(outside->is_lower_bound)});
}
