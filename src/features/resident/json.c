/* json.c: the split of resident memory, and what lies outside the heap, for scripts. */
#include "features/resident/feature.h"

static struct json *split_json(const struct resident_split *split) {
    if (!split->known) return json_null();
    struct json *parts = json_object();
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        json_set(parts, resident_parts[i].key, json_integer(split->parts[i]));
    struct json *entry = JSON_OBJECT({"total", json_integer(split->total)}, {"parts", parts},
                                     {"remainder", json_integer(split->remainder)},
                                     {"estimated", json_bool(split->estimated)});
    const struct free_memory *free = &split->free;
    uint64_t trimmable = free->pinned_trimmable + free->loose_trimmable;
    if (split->flags & RESIDENT_SWEPT)
        json_set(entry, "free",
                 JSON_OBJECT({"pinned", json_integer(free->pinned)},
                             {"not_pinned", json_integer(free->loose)},
                             {"trimmable", json_integer(trimmable)}));
    return entry;
}

struct json *resident_json(struct report *report) {
    struct resident resident = resident_sum(report->selection, NULL);
    return JSON_OBJECT({"peak", split_json(&resident.peak)}, {"end", split_json(&resident.end)});
}

struct json *outside_json(struct report *report) {
    static const char *const parts[OUTSIDE_PARTS] = {"mappings", "static", "stacks"};
    static const char *const moments[] = {"end", "peak", "midway"};
    const struct outside *outside = outside_in(report);
    if (!outside->process) return json_null();
    return JSON_OBJECT({"bytes", json_integer(outside->bytes)},
                       {"anonymous_bytes", json_integer(outside->anonymous)},
                       {"lower_bound", json_bool(outside->is_lower_bound)},
                       {"part", json_text(parts[outside->part])},
                       {"moment", json_text(moments[outside->moment])},
                       {"pid", json_integer(outside->process->record.pid)},
                       {"processes", json_integer(outside->processes)});
}
