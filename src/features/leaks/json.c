/* json.c: each leak with the blocks that hang from it, for scripts. */
#include "features/leaks/feature.h"

enum { DEFAULT_LEAKS = 100 };

static json_t *place_json(const struct profile *profile, uint32_t frame, int64_t bytes,
                          int64_t count) {
    return json_place(profile, frame,
                      json_pack("{sI sI}", "bytes", (json_int_t)bytes, "count", (json_int_t)count));
}

json_t *leaks_json(struct report *report) {
    const struct metric *lost = report_metric(report, "lost_bytes");
    if (!lost) return NULL;
    struct placed_leaks placed = place_leaks(report, lost);
    size_t limit = report->limit ? report->limit : DEFAULT_LEAKS;
    json_t *list = json_array();
    for (size_t i = 0; i < placed.leaks.count && i < limit; i++) {
        const struct leak *leak = &placed.leaks.items[i];
        json_t *entry = place_json(report->profile, leak->owner, leak->bytes, leak->count);
        json_t *parts = json_array();
        VEC_EACH(part, leak->parts)
            json_array_append_new(
                parts, place_json(report->profile, part->place, part->bytes, part->count));
        json_object_set_new(entry, "indirect", parts);
        json_array_append_new(list, entry);
    }
    placed_leaks_free(&placed);
    return list;
}
