/* json.c: first touches, for scripts. */
#include "features/touch/feature.h"

enum { DEFAULT_ORIGINS = 100 };

static struct json *touch_entry(const struct profile *profile, const struct touch *touch) {
    return JSON_OBJECT(
        {"path", json_call_path(profile, touch->path)},
        {"tid", json_integer(profile->threads.items[touch->thread].record.tid)},
        {"cpu", json_integer(touch->cpu)},
        {"node", json_integer_if(touch->numa_node != NUMA_NODE_UNKNOWN, touch->numa_node)},
        {"faults", json_integer(touch->faults)}, {"bytes", json_integer(touch->bytes)},
        {"addresses",
         JSON_ARRAY(json_integer(touch->lowest_address), json_integer(touch->highest_address))},
        {"offsets",
         JSON_ARRAY(json_integer(touch->lowest_offset), json_integer(touch->highest_offset))});
}

static struct json *origin_entry(const struct profile *profile, const struct touch_origin *origin) {
    struct json *touches = json_array();
    VEC_EACH(touch, origin->touches) json_append(touches, touch_entry(profile, touch));
    return JSON_OBJECT(
        {"kind", json_text(object_kind_name(origin->kind))},
        {"pid", json_integer(profile->processes.items[origin->process].record.pid)},
        {"path", json_call_path(profile, origin->path)},
        {"large_count", json_integer(origin->count)}, {"large_bytes", json_integer(origin->bytes)},
        {"inherited_bytes", json_integer(origin->inherited_bytes)},
        {"resident_bytes", json_integer(origin_resident(origin))},
        {"untouched_bytes", json_integer(origin->untouched_bytes)},
        {"touched_bytes", json_integer(origin->touched_bytes)}, {"touches", touches});
}

struct json *touch_json(struct report *report) {
    struct touches touches = touches_collect(report->selection);
    if (!touches.recorded) return NULL;
    struct json *list = json_array();
    size_t limit = report->limit ? report->limit : DEFAULT_ORIGINS;
    for (size_t i = 0; i < touches.origins.count && i < limit; i++)
        json_append(list, origin_entry(report->profile, &touches.origins.items[i]));
    touches_free(&touches);
    return list;
}
