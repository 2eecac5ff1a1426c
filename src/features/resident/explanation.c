#include "features/resident/explanation.h"

#include "base/text.h"
#include "model/endings.h"

static void add_detail(struct explanation *explanation, uint64_t bytes, const char *label) {
    if (bytes && bytes <= (uint64_t)explanation->resident.end.total)
        VEC_PUSH(explanation->details, (struct resident_detail){(int64_t)bytes, label});
}

static void add_free_memory(struct explanation *explanation) {
    const struct resident_split *end = &explanation->resident.end;
    if (!(end->flags & RESIDENT_SWEPT)) return;
    const struct free_memory *free = &end->free;
    bool can_trim = end->flags & RESIDENT_CAN_TRIM;
    add_detail(explanation, free->pinned_trimmable, "free, pinned; malloc_trim would return it");
    add_detail(explanation, free->pinned - free->pinned_trimmable,
               can_trim ? "free, pinned; malloc_trim could not return it"
                        : "free, pinned: it shares pages with live blocks");
    add_detail(explanation, free->loose_trimmable, "free, not pinned; malloc_trim would return it");
    add_detail(explanation, free->loose - free->loose_trimmable,
               can_trim ? "free, at the top of threads' heaps; malloc_trim leaves it"
                        : "whole pages that it caches, or uses for itself");
    add_detail(explanation, (uint64_t)end->parts[RESIDENT_ALLOCATOR] - free->pinned - free->loose,
               "headers and padding");
}

static void add_listing(struct explanation *explanation, const struct report *report,
                        const char *name, const char *heading) {
    const struct metric *metric = report_metric(report, name);
    if (metric && sums_total(report->selection, metric))
        VEC_PUSH(explanation->listings, (struct resident_listing){metric, heading});
}

static void add_listings(struct explanation *explanation, const struct report *report) {
    const struct resident *resident = &explanation->resident;
    add_listing(explanation, report, "pinned_bytes", "Live blocks that keep free memory resident");
    if (resident->peak.parts[RESIDENT_MAPPINGS] / 10 * 9 > resident->end.parts[RESIDENT_MAPPINGS])
        add_listing(explanation, report, "mapped_resident_peak_bytes", "Mappings, at the peak");
    add_listing(explanation, report, "mapped_resident_bytes", "Mappings, at the end");
}

static void remark(struct explanation *explanation, const char *text) {
    VEC_PUSH(explanation->remarks, xstrdup(text));
}

static void add_kills(struct explanation *explanation, const struct selection *selection) {
    struct kills kills = endings_killed(selection);
    if (!kills.count) return;
    explanation->kills = process_name(&selection->profile->processes.items[kills.items[0].process]);
    text_append(&explanation->kills, " %s, so its last figures are not those of an exit.",
                kills.items[0].how);
    if (kills.count > 1)
        text_append(&explanation->kills, " Others that did not end by themselves: %zu.",
                    kills.count - 1);
    kills_free(&kills);
}

/* Whichever heap is selected. */
static bool is_watched(const struct profile *profile) {
    VEC_EACH(metric, profile->metrics)
        if (strcmp(metric->name, "pinned_bytes") == 0) return true;
    return false;
}

static void add_remarks(struct explanation *explanation, const struct report *report) {
    const struct resident *resident = &explanation->resident;
    if (explanation->processes > 1)
        remark(explanation,
               "These are sums over processes: their peaks may not have coincided, and a "
               "page that they share counts once for each. A filter by process picks one.");
    if (!resident->end.known)
        remark(explanation,
               "Nothing was measured at the end: the process was killed, is still running, "
               "or was too small and brief for a default run to spend time on.");
    if (resident->end.flags & RESIDENT_OUTSIDE)
        remark(explanation,
               "~ The process was killed or is still running. It was last seen from outside, "
               "where a heap block is hard to tell from a mapping.");
    if (resident->peak.seen < resident->peak.total - resident->peak.total / 50) {
        char *text = text_format("The peak was split at %s. What came after that is not explained.",
                                 units_bytes(resident->peak.seen).text);
        remark(explanation, text);
        free(text);
    }
    if (resident->peak.estimated &&
        !(resident->peak.flags & (RESIDENT_HEAP_GUESS | RESIDENT_UNKNOWN_LIBC)))
        remark(explanation,
               "~ The peak's split is an estimate, from the heap's own peak and from what "
               "was measured later.");
    if ((resident->end.flags | resident->peak.flags) & RESIDENT_HEAP_GUESS)
        remark(explanation,
               "~ Not every heap block was recorded, so some of the heap may show as other "
               "parts, and pinned memory is unknown.");
    if ((resident->end.flags | resident->peak.flags) & RESIDENT_UNKNOWN_LIBC)
        remark(explanation,
               "~ The C library's records of its threads or heaps could not be read, or are "
               "not as cairn knows them. Stacks and free heap memory may be among what is "
               "not explained.");
    if (!is_watched(report->profile))
        remark(explanation,
               "cairn run -e MEMCENTRIC measures the peak, and names the call paths that "
               "made the mappings and that pin the free memory.");
}

struct explanation resident_explain(const struct report *report) {
    struct explanation explanation = {0};
    explanation.resident = resident_sum(report->selection, &explanation.processes);
    if (!explanation.resident.peak.known) return explanation;
    explanation.end_name =
        explanation.resident.end.flags & RESIDENT_FINAL ? "at the end" : "last seen";
    add_free_memory(&explanation);
    add_listings(&explanation, report);
    add_kills(&explanation, report->selection);
    add_remarks(&explanation, report);
    return explanation;
}

void explanation_free(struct explanation *explanation) {
    VEC_EACH(text, explanation->remarks) free(*text);
    VEC_FREE(explanation->remarks);
    VEC_FREE(explanation->listings);
    VEC_FREE(explanation->details);
    free(explanation->kills);
}
