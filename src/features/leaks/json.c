/* json.c: each leak with the blocks that hang from it, for scripts. */
#include "features/leaks/feature.h"

enum { DEFAULT_LEAKS = 100 };

static struct json *place_json(const struct profile *profile, uint32_t frame, int64_t bytes,
                               int64_t count) {
    struct json *entry = json_set_place(json_object(), profile, frame);
    json_set(entry, "bytes", json_integer(bytes));
    json_set(entry, "count", json_integer(count));
    return entry;
}

struct json *leaks_json(struct report *report) {
    const struct metric *lost = report_metric(report, "lost_bytes");
    if (!lost) return NULL;
    struct placed_leaks placed = place_leaks(report, lost);
    size_t limit = report->limit ? report->limit : DEFAULT_LEAKS;
    struct json *list = json_array();
    for (size_t i = 0; i < placed.leaks.count && i < limit; i++) {
        const struct leak *leak = &placed.leaks.items[i];
        struct json *entry = place_json(report->profile, leak->owner, leak->bytes, leak->count);
        struct json *parts = json_set_array(entry, "indirect");
        VEC_EACH(part, leak->parts)
            json_append(parts, place_json(report->profile, part->place, part->bytes, part->count));
        json_append(list, entry);
    }
    placed_leaks_free(&placed);
    return list;
}
