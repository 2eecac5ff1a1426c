/* findings.c: UNTOUCHED, PINNED and ONE THREAD. */
#include "base/text.h"
#include "features/resident/resident.h"
#include "features/touch/feature.h"
#include "report/advice.h"

static uint32_t answering_frame(struct report *report, uint32_t path) {
    return path_frame_id(report->profile, report_library_folding(report)->sites[path]);
}

static const struct advice_rule smaller_requests[] = {
    {"std::*::reserve", .advice = "reserve() only what is used"},
    {NULL, "give it only the capacity that is used", LANGUAGE_RUST},
    {NULL, .advice = "ask for only what is used"},
    {0},
};

void advise_untouched(struct report *report, struct finding *finding) {
    finding->advice = xstrdup(advice_choose(report, finding, smaller_requests, ADVICE_OUTERMOST));
    finding->saving = (struct saving){UNIT_BYTES, finding->value,
                                      .marks = sums_marks(finding->sites->by_frame, 0),
                                      .what = "of address space"};
}

void find_untouched(struct report *report, struct findings *findings,
                    const struct finding_kind *kind) {
    size_t first = findings->list.count;
    findings_by_site(report, findings, kind);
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

void find_pinned(struct report *report, struct findings *findings,
                 const struct finding_kind *kind) {
    size_t first = findings->list.count;
    findings_by_site(report, findings, kind);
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

void advise_pinned(struct report *report, struct finding *finding) {
    if (resident_sum(report->selection, NULL).peak.known)
        advice_point_to(report, finding, "For all resident memory", "--view resident");
    const struct metric *metric = report_metric(report, "trimmable_bytes");
    if (!metric) return;
    struct sites *sites = sites_new(report, metric, false);
    int64_t trimmable = sums_value(sites->by_frame, finding->frame, 0);
    if (trimmable >= finding->value / 2) {
        finding->advice = xstrdup("call malloc_trim(0) once the blocks around these are freed");
        finding->saving = (struct saving){UNIT_BYTES, trimmable, finding->value,
                                          .marks = sums_marks(sites->by_frame, 0)};
    }
    sites_free(sites);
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
                           const struct finding_kind *kind, const struct metric *metric,
                           const struct touch_origin *origin) {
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
                 (struct finding){.kind = kind, .sites = sites, .frame = frame, .text = text});
        free(place);
    }
    free(made);
    touch_sums_free(&threads);
    VEC_FREE(frames);
}

void find_one_thread(struct report *report, struct findings *findings,
                     const struct finding_kind *kind) {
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
        if (paths.count == MAX_TOUCH_FINDINGS) break;
        if (idmap_find(&paths, origin->path) != IDMAP_NONE ||
            origin_lone_toucher(report->profile, origin) == TOUCH_NO_THREAD)
            continue;
        idmap_add(&paths, origin->path, 0);
        add_one_thread(report, findings, kind, metric, origin);
    }
    idmap_free(&paths);
    touches_free(&touches);
}

void advise_one_thread(struct report *report, struct finding *finding) {
    static const struct advice_rule rules[] = {
        {"std::*vector<*", "std::vector fills it on one thread: use new[], and fill it in parallel",
         LANGUAGE_CPP},
        {"memset*",
         .advice = "leave out this memset, and let each thread fill the part that it uses"},
        {0},
    };
    const char *advice = advice_choose(report, finding, rules, ADVICE_OUTERMOST);
    if (advice) finding->advice = xstrdup(advice);
    advice_point_to(report, finding, "For its pages", "--view touch");
}
