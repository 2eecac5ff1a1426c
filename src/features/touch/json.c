/* json.c: first touches and resident memory, for scripts. */
#include "report/json.h"
#include "features/resident/resident.h"
#include "features/touch/text.h"

enum { DEFAULT_ORIGINS = 100 };

static json_t *figure(uint64_t value) { return json_integer((json_int_t)value); }

/* Function names, outermost first. */
static json_t *path_json(const struct profile *profile, uint32_t path) {
    json_t *names = json_array();
    for (; path; path = path_parent(profile, path))
        json_array_insert_new(names, 0, json_text(path_function(profile, path)->name));
    return names;
}

static json_t *node_json(uint32_t node) {
    return node == NUMA_NODE_UNKNOWN ? json_null() : json_integer(node);
}

static json_t *touch_entry(const struct profile *profile, const struct touch *touch) {
    return json_pack("{so so so so so so s[oo] s[oo]}", "path", path_json(profile, touch->path),
                     "tid", figure(profile->threads.items[touch->thread].record.tid), "cpu",
                     figure(touch->cpu), "node", node_json(touch->numa_node), "faults",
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
        path_json(profile, origin->path), "large_count", figure(origin->count), "large_bytes",
        figure(origin->bytes), "inherited_bytes", figure(origin->inherited_bytes), "resident_bytes",
        figure(origin_resident(origin)), "untouched_bytes", figure(origin->untouched_bytes),
        "touched_bytes", figure(origin->touched_bytes), "touches", touches);
}

void touch_json(struct report *report, json_t *root) {
    struct touches touches = touches_collect(report->selection);
    json_t *list = json_array();
    size_t limit = report->limit ? report->limit : DEFAULT_ORIGINS;
    for (size_t i = 0; i < touches.origins.count && i < limit; i++)
        json_array_append_new(list, origin_entry(report->profile, &touches.origins.items[i]));
    if (touches.recorded) json_object_set(root, "touch", list);
    json_decref(list);
    touches_free(&touches);
}

static json_t *split_json(const struct resident_split *split) {
    if (!split->known) return json_null();
    json_t *parts = json_object();
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        json_object_set_new(parts, resident_parts[i].key, json_integer(split->parts[i]));
    json_t *entry =
        json_pack("{sI so sI sb}", "total", (json_int_t)split->total, "parts", parts, "remainder",
                  (json_int_t)split->remainder, "estimated", split->estimated);
    const struct free_memory *free = &split->free;
    if (split->flags & RESIDENT_SWEPT)
        json_object_set_new(entry, "free",
                            json_pack("{so so so}", "pinned", figure(free->pinned), "not_pinned",
                                      figure(free->loose), "trimmable",
                                      figure(free->pinned_trimmable + free->loose_trimmable)));
    return entry;
}

void resident_json(struct report *report, json_t *root) {
    struct resident resident = resident_sum(report->selection, NULL);
    json_object_set_new(
        root, "resident",
        json_pack("{so so}", "peak", split_json(&resident.peak), "end", split_json(&resident.end)));
}
