/* page.c: the split of resident memory, and what lies outside the heap, for the page. */
#include "features/resident/feature.h"

static json_t *describe_split(const struct resident_split *split) {
    if (!split->known) return json_null();
    json_t *entry =
        json_pack("{sI sb}", "total", (json_int_t)split->total, "estimated", split->estimated);
    json_t *parts = page_list(entry, "parts");
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        json_array_append_new(parts, json_integer(split->parts[i]));
    json_array_append_new(parts, json_integer(split->remainder));
    if (split->flags & RESIDENT_SWEPT)
        json_object_set_new(entry, "pinned", json_integer((json_int_t)split->free.pinned));
    return entry;
}

json_t *resident_page(struct page *page, struct report *report) {
    (void)page;
    json_t *entry = json_object();
    json_t *labels = page_list(entry, "labels");
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        json_array_append_new(labels, json_string(resident_parts[i].label));
    json_array_append_new(labels, json_string("unexplained"));
    json_t *list = page_list(entry, "processes");
    for (size_t i = 0; i < report->profile->processes.count; i++) {
        if (!report->selection->processes[i]) continue;
        struct resident resident =
            resident_of(report->profile, &report->profile->processes.items[i]);
        if (!resident.peak.known && !resident.end.known) continue;
        json_array_append_new(list, json_pack("{sI so so}", "process", (json_int_t)i, "peak",
                                              describe_split(&resident.peak), "end",
                                              describe_split(&resident.end)));
    }
    if (json_array_size(list)) return entry;
    json_decref(entry);
    return NULL;
}

json_t *outside_page(struct page *page, struct report *report) {
    (void)page;
    const struct outside *outside = outside_in(report);
    return !outside->process
               ? json_null()
               : json_pack("{sI sI sb}", "bytes", (json_int_t)outside->bytes, "anonymous",
                           (json_int_t)outside->anonymous, "lowerBound", outside->is_lower_bound);
}
