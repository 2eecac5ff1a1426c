/* json.c: first touches, for scripts. */
#include "features/touch/feature.h"

enum { DEFAULT_ORIGINS = 100 };

static json_t *figure(uint64_t value) { return json_integer((json_int_t)value); }

static json_t *touch_entry(const struct profile *profile, const struct touch *touch) {
    return json_pack(
        "{so so so so so so s[oo] s[oo]}", "path", json_call_path(profile, touch->path), "tid",
        figure(profile->threads.items[touch->thread].record.tid), "cpu", figure(touch->cpu), "node",
        json_integer_if(touch->numa_node != NUMA_NODE_UNKNOWN, touch->numa_node), "faults",
        figure(touch->faults), "bytes", figure(touch->bytes), "addresses",
        figure(touch->lowest_address), figure(touch->highest_address), "offsets",
        figure(touch->lowest_offset), figure(touch->highest_offset));
}

static json_t *origin_entry(const struct profile *profile, const struct touch_origin *origin) {
    json_t *touches = json_array();
    VEC_EACH(touch, origin->touches) json_array_append_new(touches, touch_entry(profile, touch));
    return json_pack(
        "{ss so so so so so so so so so}", "kind", object_kind_name(origin->kind), "pid",
        figure(profile->processes.items[origin->process].record.pid), "path",
        json_call_path(profile, origin->path), "large_count", figure(origin->count), "large_bytes",
        figure(origin->bytes), "inherited_bytes", figure(origin->inherited_bytes), "resident_bytes",
        figure(origin_resident(origin)), "untouched_bytes", figure(origin->untouched_bytes),
        "touched_bytes", figure(origin->touched_bytes), "touches", touches);
}

json_t *touch_json(struct report *report) {
    struct touches touches = touches_collect(report->selection);
    if (!touches.recorded) return NULL;
    json_t *list = json_array();
    size_t limit = report->limit ? report->limit : DEFAULT_ORIGINS;
    for (size_t i = 0; i < touches.origins.count && i < limit; i++)
        json_array_append_new(list, origin_entry(report->profile, &touches.origins.items[i]));
    touches_free(&touches);
    return list;
}
