/* findings.c: the finding and the JSON of each leak: its owner, with what hangs from it. */
#include "features/leaks/leaks.h"

#include "base/text.h"
#include "base/units.h"
#include "report/findings.h"
#include "report/json.h"
#include "report/summary/summary.h"

enum { MAX_FINDINGS = 3, SMALLEST_SHARE = 20, DEFAULT_LEAKS = 100 };

extern const struct finding_kind finding_lost;

struct placed_leaks {
    struct losses losses;
    uint32_t *frames;   /* for each path, the frame that answers for it */
    struct leaks leaks; /* whose places are frames */
};

static struct placed_leaks place_leaks(struct report *report, const struct metric *lost) {
    const struct labelled_tree *paths = &report->profile->paths;
    struct placed_leaks placed = {.losses = leaks_read_losses(report->selection)};
    if (!placed.losses.count) return placed;
    const struct folding *folding = report_folding(report, lost);
    placed.frames = xcalloc(paths->nodes.count, sizeof *placed.frames);
    for (size_t path = 1; path < paths->nodes.count; path++)
        placed.frames[path] = paths->nodes.items[folding->sites[path]].label;
    placed.leaks = leaks_group(&placed.losses, placed.frames);
    return placed;
}

static void placed_free(struct placed_leaks *placed) {
    VEC_FREE(placed->losses);
    free(placed->frames);
    leaks_free(&placed->leaks);
}

/* Sites whose figure is all that an owner's path lost, directly or not. */
static struct sites *sites_of_owners(struct report *report, const struct metric *lost,
                                     const struct placed_leaks *placed) {
    struct sites *sites = sites_empty(report, lost);
    struct leaks by_path = leaks_group(&placed->losses, NULL);
    VEC_EACH(leak, by_path) sites_put(report, sites, leak->owner, leak->bytes);
    leaks_free(&by_path);
    return sites;
}

static void add_held(struct finding *finding, const struct placed_leaks *placed,
                     const struct leak *leak) {
    struct idmap indices = {0};
    VEC_EACH(part, leak->parts)
        idmap_add(&indices, part->place,
                  VEC_PUSH(finding->held, (struct held){part->place, 0, part->bytes, part->count}));
    int64_t *largest = xcalloc(leak->parts.count + 1, sizeof *largest);
    VEC_EACH(loss, placed->losses) {
        if (!loss->is_indirect) continue;
        uint32_t owner = placed->frames[loss->owner ? loss->owner : loss->path];
        uint32_t index = idmap_find(&indices, placed->frames[loss->path]);
        if (owner != leak->owner || index >= finding->held.count || loss->bytes < largest[index])
            continue;
        largest[index] = loss->bytes;
        finding->held.items[index].path = loss->path;
    }
    free(largest);
    idmap_free(&indices);
}

static char *describe(struct report *report, const struct metric *lost, const struct leak *leak) {
    const struct metric *count = report_metric(report, "lost_count");
    char *text = xstrdup(summary_with_margin(report, lost, leak->bytes).text);
    if (count)
        text_append(&text, " in %s block%s", summary_with_margin(report, count, leak->count).text,
                    units_plural(leak->count));
    if (leak->parts.count && leak->direct_count)
        text_append(&text, ", %s directly", units_bytes(leak->direct_bytes).text);
    return text;
}

static void find_lost(struct report *report, struct findings *findings) {
    const struct metric *lost = report_metric(report, "lost_bytes");
    if (!lost) return;
    int64_t total = sums_total(report->selection, lost);
    struct placed_leaks placed = place_leaks(report, lost);
    struct sites *sites = placed.leaks.count ? sites_of_owners(report, lost, &placed) : NULL;
    if (sites) VEC_PUSH(findings->owned, sites);
    for (size_t i = 0; i < placed.leaks.count && i < MAX_FINDINGS; i++) {
        const struct leak *leak = &placed.leaks.items[i];
        if (i && leak->bytes < total / SMALLEST_SHARE) break;
        struct finding finding = {.kind = &finding_lost,
                                  .sites = sites,
                                  .frame = leak->owner,
                                  .text = describe(report, lost, leak)};
        add_held(&finding, &placed, leak);
        VEC_PUSH(findings->list, finding);
    }
    placed_free(&placed);
}

const struct finding_kind finding_lost = {
    "LOST",
    "No pointer leads to the blocks that this place allocated, so they can never be freed. Any "
    "blocks that only they lead to are lost with them, and are counted here.",
    STYLE_RED, find_lost};

static json_t *place_json(const struct profile *profile, uint32_t place, int64_t bytes,
                          int64_t count) {
    const struct frame *frame = &profile->frames.items[place];
    return json_pack("{so so sI sI sI}", "function",
                     json_text(profile->functions.items[frame->function].name), "file",
                     json_text(frame->file), "line", (json_int_t)frame->line, "bytes",
                     (json_int_t)bytes, "count", (json_int_t)count);
}

void leaks_json(struct report *report, json_t *root) {
    const struct metric *lost = report_metric(report, "lost_bytes");
    if (!lost) return;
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
    json_object_set_new(root, "leaks", list);
    placed_free(&placed);
}
