/* summary.c: what the default report says in words, from the same code as the terminal's. */
#include "report/feature.h"
#include "report/text/output_buffer.h"

enum { NEVER_WRAP = 1 << 20, HELD_STACKS = 3 };

struct json *page_notices(const struct selection *selection) {
    struct notices notices = notices_collect(selection);
    struct json *list = json_array();
    VEC_EACH(notice, notices.list)
        json_append(list, JSON_OBJECT({"text", json_text(notice->text)},
                                      {"warns", json_bool(notice->level == NOTE_WARNING)}));
    notices_free(&notices);
    return list;
}

static struct json *describe(struct page *page, struct report *report,
                             const struct finding *finding) {
    const char *tone = finding->kind->style == STYLE_RED      ? "bad"
                       : finding->kind->style == STYLE_YELLOW ? "warn"
                                                              : "info";
    struct json *place =
        !finding->sites
            ? json_null()
            : JSON_OBJECT({"metric", json_text(sums_metric(finding->sites->by_frame, 0)->name)},
                          {"frame", json_integer(page_frame(page, report, finding->frame))});
    struct json *entry = JSON_OBJECT({"kind", json_text(finding->kind->title)},
                                     {"advice", json_text(finding->kind->advice)},
                                     {"tone", json_text(tone)}, {"text", json_text(finding->text)},
                                     {"chain", json_take_text(finding_chain(report, finding))},
                                     {"nextStep", json_text(finding->next_step)}, {"place", place});
    struct json *lines = json_set_array(entry, "holds");
    char *line;
    for (size_t i = 0; (line = finding_held_line(report, finding, i)); i++)
        json_append(lines, json_take_text(line));
    struct json *stacks = json_set_array(entry, "held");
    for (size_t i = 0; finding->sites && i < finding->held.count && i < HELD_STACKS; i++) {
        const struct held *held = &finding->held.items[i];
        uint32_t node = page->nodes[finding->sites->folding->sites[held->path]];
        json_append(stacks, JSON_OBJECT({"bytes", json_integer(held->bytes)},
                                        {"node", json_integer(node)}));
    }
    return entry;
}

/* A paragraph to a line. */
static struct json *quality_text(struct report *report, struct summary *summary) {
    struct screen screen = report->screen;
    report->screen = (struct screen){.width = NEVER_WRAP, .marks_shown = screen.marks_shown};
    struct output_buffer buffer;
    output_buffer_begin(&buffer, &report->screen);
    quality_section(report, summary);
    output_buffer_end(&buffer, &report->screen);
    report->screen = screen;
    return json_take_text(buffer.text);
}

void page_add_findings(struct page *page, struct report *report, struct json *heap) {
    struct findings findings = findings_collect(report);
    struct json *list = json_set_array(heap, "findings");
    VEC_EACH(finding, findings.list) json_append(list, describe(page, report, finding));

    struct summary summary = {.finding_count = findings.list.count};
    FEATURES_EACH(part, verdicts) part->run(report, &summary);
    json_set(heap, "caveat", json_text(summary.caveat));
    json_set(heap, "allClear", json_text(summary.all_clear));
    json_set(heap, "quality", quality_text(report, &summary));
    summary_free(&summary);
    findings_free(&findings);
}
