/* summary.c: what the default report says in words, from the same code as the terminal's. */
#include "report/feature.h"
#include "report/text/output_buffer.h"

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

/* A paragraph to a line. */
static json_t *quality_text(struct report *report, struct summary *summary) {
    struct screen screen = report->screen;
    report->screen = (struct screen){.width = NEVER_WRAP, .marks_shown = screen.marks_shown};
    struct output_buffer buffer;
    output_buffer_begin(&buffer, &report->screen);
    quality_section(report, summary);
    output_buffer_end(&buffer, &report->screen);
    report->screen = screen;
    json_t *text = json_text(buffer.text);
    free(buffer.text);
    return text;
}

void page_add_findings(struct page *page, struct report *report, json_t *heap) {
    struct findings findings = findings_collect(report);
    json_t *list = page_list(heap, "findings");
    VEC_EACH(finding, findings.list) json_array_append_new(list, describe(page, report, finding));

    struct summary summary = {.finding_count = findings.list.count};
    FEATURES_EACH(part, verdicts) part->run(report, &summary);
    json_object_set_new(heap, "caveat", json_text(summary.caveat));
    json_object_set_new(heap, "allClear", json_text(summary.all_clear));
    json_object_set_new(heap, "quality", quality_text(report, &summary));
    summary_free(&summary);
    findings_free(&findings);
}
