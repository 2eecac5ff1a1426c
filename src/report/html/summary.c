/* summary.c: what the default report says in words, from the same code as the terminal's. */
#include "report/findings.h"

#include "base/text.h"
#include "features/resident/outside_text.h"
#include "report/html/page.h"
#include "report/notices.h"

enum { NEVER_WRAP = 1 << 20, HELD_STACKS = 3 };

json_t *page_notices(const struct selection *selection) {
    struct notices notices = notices_collect(selection);
    json_t *list = json_array();
    VEC_EACH(notice, notices.list)
        json_array_append_new(list, json_pack("{so sb}", "text", json_text(notice->text), "warns",
                                              notice->level == NOTE_WARNING));
    notices_free(&notices);
    return list;
}

static json_t *describe(struct page *page, struct report *report, const struct finding *finding) {
    const char *tone = finding->kind->style == STYLE_RED      ? "bad"
                       : finding->kind->style == STYLE_YELLOW ? "warn"
                                                              : "info";
    char *chain = finding_chain(report, finding);
    json_t *entry = json_pack(
        "{ss ss ss so so so so}", "kind", finding->kind->title, "advice", finding->kind->advice,
        "tone", tone, "text", json_text(finding->text), "chain", json_text(chain), "nextStep",
        json_text(finding->next_step), "place",
        !finding->sites ? json_null()
                        : json_pack("{so sI}", "metric",
                                    json_text(sums_metric(finding->sites->by_frame, 0)->name),
                                    "frame", (json_int_t)page_frame(page, report, finding->frame)));
    free(chain);
    json_t *lines = page_list(entry, "holds");
    char *line;
    for (size_t i = 0; (line = finding_held_line(report, finding, i)); i++) {
        json_array_append_new(lines, json_text(line));
        free(line);
    }
    json_t *stacks = page_list(entry, "held");
    for (size_t i = 0; finding->sites && i < finding->held.count && i < HELD_STACKS; i++) {
        const struct held *held = &finding->held.items[i];
        json_array_append_new(
            stacks, json_pack("{sI sI}", "bytes", (json_int_t)held->bytes, "node",
                              (json_int_t)page->nodes[finding->sites->folding->sites[held->path]]));
    }
    return entry;
}

static json_t *describe_peak(struct report *report) {
    const struct heap_peak *peak = report_peak(report);
    if (!peak->metric) return json_null();
    char *name = peak->process && peak->totals_are_sums ? process_name(peak->process) : NULL;
    json_t *entry = json_pack("{sI sI sI sI sI sI sb so}", "bytes", (json_int_t)peak->bytes,
                              "marks", (json_int_t)peak->marks, "margin", (json_int_t)peak->margin,
                              "time", (json_int_t)peak->time_ns, "error", (json_int_t)peak->error,
                              "processes", (json_int_t)peak->processes, "summed",
                              peak->totals_are_sums, "largest", json_text(name));
    free(name);
    return entry;
}

static json_t *describe_outside(struct report *report) {
    const struct outside *outside = report_outside(report);
    return !outside->process
               ? json_null()
               : json_pack("{sI sI sb}", "bytes", (json_int_t)outside->bytes, "anonymous",
                           (json_int_t)outside->anonymous, "lowerBound", outside->is_lower_bound);
}

/* The section's text, a paragraph to a line. */
static json_t *capture(struct report *report, summary_section *section, struct summary *summary) {
    char *text = NULL;
    size_t size = 0;
    struct screen screen = report->screen;
    report->screen = (struct screen){.out = open_memstream(&text, &size),
                                     .width = NEVER_WRAP,
                                     .marks_shown = screen.marks_shown};
    if (!report->screen.out) xmalloc_failed(0);
    section(report, summary);
    fclose(report->screen.out);
    report->screen = screen;
    json_t *string = json_text(text);
    free(text);
    return string;
}

void page_add_findings(struct page *page, struct report *report, json_t *heap) {
    struct findings findings = findings_collect(report);
    json_t *list = page_list(heap, "findings");
    VEC_EACH(finding, findings.list) json_array_append_new(list, describe(page, report, finding));

    struct summary summary = {.finding_count = findings.list.count};
    heap_totals(report, &summary);
    outside_totals(report, &summary);
    json_object_set_new(heap, "caveat", json_text(summary.caveat));
    json_object_set_new(heap, "suppressed", json_text(summary.suppressed));
    json_object_set_new(heap, "allClear", json_text(summary.all_clear));
    json_object_set_new(heap, "quality", capture(report, quality_section, &summary));
    json_object_set_new(heap, "peak", describe_peak(report));
    json_object_set_new(heap, "outside", describe_outside(report));
    summary_free(&summary);
    findings_free(&findings);
}
