/* json.c: the split of resident memory, and what lies outside the heap, for scripts. */
#include "features/resident/feature.h"

static json_t *split_json(const struct resident_split *split) {
    if (!split->known) return json_null();
    json_t *parts = json_object();
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        json_object_set_new(parts, resident_parts[i].key, json_integer(split->parts[i]));
    json_t *entry =
        json_pack("{sI so sI sb}", "total", (json_int_t)split->total, "parts", parts, "remainder",
                  (json_int_t)split->remainder, "estimated", split->estimated);
    const struct free_memory *free = &split->free;
    uint64_t trimmable = free->pinned_trimmable + free->loose_trimmable;
    if (split->flags & RESIDENT_SWEPT)
        json_object_set_new(entry, "free",
                            json_pack("{sI sI sI}", "pinned", (json_int_t)free->pinned,
                                      "not_pinned", (json_int_t)free->loose, "trimmable",
                                      (json_int_t)trimmable));
    return entry;
}

json_t *resident_json(struct report *report) {
    struct resident resident = resident_sum(report->selection, NULL);
    return json_pack("{so so}", "peak", split_json(&resident.peak), "end",
                     split_json(&resident.end));
}

json_t *outside_json(struct report *report) {
    static const char *const parts[OUTSIDE_PARTS] = {"mappings", "static", "stacks"};
    static const char *const moments[] = {"end", "peak", "midway"};
    const struct outside *outside = outside_in(report);
    if (!outside->process) return json_null();
    return json_pack("{sI sI sb ss ss sI sI}", "bytes", (json_int_t)outside->bytes,
                     "anonymous_bytes", (json_int_t)outside->anonymous, "lower_bound",
                     outside->is_lower_bound, "part", parts[outside->part], "moment",
                     moments[outside->moment], "pid", (json_int_t)outside->process->record.pid,
                     "processes", (json_int_t)outside->processes);
}
