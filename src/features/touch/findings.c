/* findings.c: what the default report says of MEMCENTRIC's figures. */
#include "report/findings.h"
#include "base/text.h"
#include "base/units.h"
#include "features/touch/text.h"

enum { NOTABLE_UNTOUCHED = 1 << 20, NOTABLE_PINNED = 4 << 20, MAX_OF_A_KIND = 2 };

extern const struct finding_kind finding_untouched, finding_pinned, finding_one_thread;

static uint32_t answering_frame(struct report *report, uint32_t path) {
    return path_frame_id(report->profile, report_library_folding(report)->sites[path]);
}

static void find_untouched(struct report *report, struct findings *findings) {
    size_t first = findings->list.count;
    findings_search(report, findings,
                    &(struct finding_search){&finding_untouched, "untouched_bytes",
                                             NOTABLE_UNTOUCHED, MAX_OF_A_KIND, false, ""});
    if (findings->list.count == first) return;
    struct touches touches = touches_collect(report->selection);
    for (size_t i = first; i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        int64_t size = 0;
        VEC_EACH(origin, touches.origins)
            if (origin->kind == OBJECT_HEAP &&
                answering_frame(report, origin->path) == finding->frame)
                size += (int64_t)origin->settled_bytes;
        if (size) text_append(&finding->text, " of %s", units_bytes(size).text);
        text_append(&finding->text, " never touched");
    }
    touches_free(&touches);
}

static void find_pinned(struct report *report, struct findings *findings) {
    size_t first = findings->list.count;
    findings_search(report, findings,
                    &(struct finding_search){&finding_pinned, "pinned_bytes", NOTABLE_PINNED,
                                             MAX_OF_A_KIND, false, ""});
    const struct metric *pinning = report_metric(report, "pinning_bytes");
    if (findings->list.count == first || !pinning) return;
    struct sites *sizes = sites_new(report, pinning, false);
    for (size_t i = first; i < findings->list.count; i++) {
        struct finding *finding = &findings->list.items[i];
        free(finding->text);
        finding->text = text_format(
            "%s holds %s of free",
            screen_cell(&report->screen, sizes->by_frame, finding->frame, 0).text,
            screen_cell(&report->screen, finding->sites->by_frame, finding->frame, 0).text);
    }
    sites_free(sizes);
}

/* The sites of one origin's touches alone: the same line may touch other objects too. */
static struct sites *sites_of_origin(struct report *report, const struct metric *metric,
                                     const struct touch_origin *origin) {
    struct sites *sites = xcalloc(1, sizeof *sites);
    sites->folding = report_library_folding(report);
    sites->by_path = sums_gather(report->selection, &metric, 1, BY_PATH);
    sites->by_frame = sums_like(sites->by_path, report->profile->frames.count);
    struct idmap seen = {0};
    VEC_EACH(touch, origin->touches) {
        uint32_t path = touch->joined;
        if (idmap_add(&seen, path, sites->paths.count) != sites->paths.count) continue;
        sums_add(sites->by_frame, answering_frame(report, path), sites->by_path, path);
        VEC_PUSH(sites->paths, (struct ranked){path, sums_value(sites->by_path, path, 0)});
    }
    idmap_free(&seen);
    return sites;
}

static void add_one_thread(struct report *report, struct findings *findings,
                           const struct metric *metric, const struct touch_origin *origin) {
    const struct profile *profile = report->profile;
    struct sites *sites = sites_of_origin(report, metric, origin);
    VEC_PUSH(findings->owned, sites);
    struct ranking frames = sums_rank(sites->by_frame);
    struct touch_sums threads = touch_sums(profile, origin, TOUCH_BY_THREAD, NULL);
    char *made = frame_label(profile, answering_frame(report, origin->path));
    if (frames.count) {
        uint32_t frame = frames.items[0].row;
        char *place = frame_label(profile, frame);
        char *text = text_format("first touched %s %s",
                                 touch_how_much(threads.items[0].bytes, origin->bytes).text,
                                 units_bytes((int64_t)origin->bytes).text);
        sites->chain = text_format("%s, in %s", made, place);
        VEC_PUSH(findings->list,
                 (struct finding){
                     .kind = &finding_one_thread, .sites = sites, .frame = frame, .text = text});
        free(place);
    }
    free(made);
    touch_sums_free(&threads);
    VEC_FREE(frames);
}

static void find_one_thread(struct report *report, struct findings *findings) {
    const struct metric *metric = report_metric(report, "touched_bytes");
    /* With the others filtered out, one thread has touched everything. */
    for (size_t i = 0; metric && i < report->profile->threads.count; i++)
        if (!report->selection->threads[i] &&
            report->selection->processes[report->profile->threads.items[i].process])
            return;
    if (!metric) return;
    struct touches touches = touches_collect(report->selection);
    struct idmap paths = {0}; /* the ranks of a job have the same finding */
    VEC_EACH(origin, touches.origins) {
        if (paths.count == MAX_OF_A_KIND) break;
        if (idmap_find(&paths, origin->path) != IDMAP_NONE ||
            origin_lone_toucher(report->profile, origin) == TOUCH_NO_THREAD)
            continue;
        idmap_add(&paths, origin->path, 0);
        add_one_thread(report, findings, metric, origin);
    }
    idmap_free(&paths);
    touches_free(&touches);
}

const struct finding_kind finding_untouched = {
    "UNTOUCHED",
    "These pages of large blocks were never resident. They cost address space but no memory, so "
    "the heap's figures overstate this place; a smaller request would make them true.",
    STYLE_CYAN, find_untouched};
const struct finding_kind finding_pinned = {
    "PINNED",
    "These live blocks lie scattered through memory that was freed, so the allocator cannot give "
    "it back. Allocate them together, before or apart from the short-lived ones. --view resident "
    "says how much malloc_trim would return.",
    STYLE_YELLOW, find_pinned};
const struct finding_kind finding_one_thread = {
    "ONE THREAD",
    "A page lives on the NUMA node of the thread that first touches it. If other threads work on "
    "this memory, let each initialise the part that it will use. Below, the touching path comes "
    "first, and then the path that made the object. --view touch has the details.",
    STYLE_YELLOW, find_one_thread};

void touch_totals(struct report *report, struct summary *summary) {
    const struct metric *faults = selection_metric(report->selection, "page_faults");
    const struct metric *touched = report_metric(report, "touched_bytes");
    if (faults) summary_covers(summary, faults->event);
    if (touched)
        text_append(summary_clause(&summary->totals), "first touched %s",
                    summary_total(report, touched).text);
}

void touch_section(struct report *report, struct summary *summary) {
    (void)summary;
    if (!selection_metric(report->selection, "page_faults")) return;
    fputc('\n', report->screen.out);
    screen_wrap(&report->screen, STYLE_BOLD, "MEMCENTRIC", 12,
                "--view touch shows each large allocation's pages, and --view resident where the "
                "resident memory went");
}
