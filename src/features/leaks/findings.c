/* findings.c: LOST, for each leak with the blocks that hang from it, and NOT FREED. */
#include "base/text.h"
#include "features/leaks/apply_suppressions.h"
#include "features/leaks/feature.h"

enum { MAX_FINDINGS = 3, SMALLEST_SHARE = 20 };

struct placed_leaks place_leaks(struct report *report, const struct metric *lost) {
    const struct labelled_tree *paths = &report->profile->paths;
    struct placed_leaks placed = {.losses = leaks_read_losses(report->selection)};
    if (!placed.losses.count) return placed;
    const struct folding *folding = report_folding(report, lost);
    placed.frames = xcalloc(paths->nodes.count, sizeof *placed.frames);
    for (size_t path = 1; path < paths->nodes.count; path++)
        placed.frames[path] =
            frame_place(report->profile, paths->nodes.items[folding->sites[path]].label);
    placed.leaks = leaks_group(&placed.losses, placed.frames);
    return placed;
}

void placed_leaks_free(struct placed_leaks *placed) {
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

void find_lost(struct report *report, struct findings *findings, const struct finding_kind *kind) {
    const struct metric *lost = report_metric(report, "lost_bytes");
    if (!lost) return;
    int64_t total = sums_total(report->selection, lost);
    struct placed_leaks placed = place_leaks(report, lost);
    struct sites *sites = placed.leaks.count ? sites_of_owners(report, lost, &placed) : NULL;
    if (sites) VEC_PUSH(findings->owned, sites);
    for (size_t i = 0; i < placed.leaks.count && i < MAX_FINDINGS; i++) {
        const struct leak *leak = &placed.leaks.items[i];
        if (i && leak->bytes < total / SMALLEST_SHARE) break;
        struct finding finding = {.kind = kind,
                                  .sites = sites,
                                  .frame = leak->owner,
                                  .text = describe(report, lost, leak)};
        add_held(&finding, &placed, leak);
        VEC_PUSH(findings->list, finding);
    }
    placed_leaks_free(&placed);
}

/* Only of the processes that have no verdict. */
void find_not_freed(struct report *report, struct findings *findings,
                    const struct finding_kind *kind) {
    const struct selection *whole = report->selection;
    const struct metric *lost = selection_metric(whole, "lost_bytes");
    size_t count = report->profile->processes.count;
    struct selection part = *whole;
    part.processes = xmemdup(whole->processes, count, count);
    for (size_t i = 0; lost && i < count; i++) {
        const struct process *process = &report->profile->processes.items[i];
        part.processes[i] &=
            process->record.end != END_EXEC && process_marks(process, lost) & METRIC_UNKNOWN;
    }
    report->selection = &part;
    findings_by_site(report, findings, kind);
    report->selection = whole;
    free(part.processes);
}

/* A suppressed leak takes with it the findings that would have been joined to it. */
static void drop_suppressed(struct report *report, struct findings *findings, const char *name) {
    const struct metric *metric = report_metric(report, name);
    if (!metric) return;
    struct sites *suppressed = sites_new(report, metric, false);
    for (size_t i = findings->list.count; i--;) {
        struct finding *finding = &findings->list.items[i];
        int64_t bytes = sums_value(suppressed->by_frame, finding->frame, 0);
        /* The other metrics have already lost what is suppressed. */
        if (strcmp(finding->metric, "peak_bytes") == 0 && bytes > finding->value / 2)
            findings_remove(findings, i);
    }
    sites_free(suppressed);
}

void leaks_drop_suppressed(struct report *report, struct findings *findings) {
    drop_suppressed(report, findings, METRIC_SUPPRESSED_LOST);
    drop_suppressed(report, findings, METRIC_SUPPRESSED_REACHABLE);
}
