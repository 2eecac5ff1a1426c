/* summary.c: what the default report says in words, from the same code as the terminal's. */
#include "report/feature.h"
#include "report/html/process_sets.h"
#include "report/text/output_buffer.h"

enum { NEVER_WRAP = 1 << 20 };

struct json *page_notices(const struct selection *selection) {
    struct notices notices = notices_collect(selection);
    struct json *list = json_array();
    VEC_EACH(notice, notices.list)
        json_append(list, JSON_OBJECT({"text", json_text(notice->text)},
                                      {"warns", json_bool(notice->level == NOTE_WARNING)}));
    notices_free(&notices);
    return list;
}

static struct json *with_figure(struct json *entry, const struct sums *sums, size_t row) {
    json_set(entry, "value", json_integer(sums_value(sums, row, 0)));
    json_set(entry, "unit", page_unit(sums_metric(sums, 0)));
    json_set(entry, "marks", json_integer(sums_marks(sums, 0)));
    return entry;
}

/* Whole stacks, which do not depend on what the page folds or filters. */
static void add_stacks(struct page *page, struct report *report, const struct finding *finding,
                       struct json *entry) {
    struct json *list = json_set_array(entry, "stacks");
    json_set(entry, "otherStacks", json_null());
    const struct sites *sites = finding->sites;
    if (!sites) return;
    struct finding_stacks stacks = finding_stacks(report, finding, FINDING_STACKS);
    VEC_EACH(path, stacks.shown) {
        struct json *stack = with_figure(page_stack(page, report, sites->folding, path->row),
                                         sites->by_path, path->row);
        json_set(stack, "share", json_text(units_share(path->value, stacks.whole).text));
        json_append(list, stack);
    }
    if (stacks.other_count) {
        struct json *others = with_figure(json_object(), stacks.others, 0);
        json_set(others, "count", json_integer((int64_t)stacks.other_count));
        json_set(entry, "otherStacks", others);
    }
    finding_stacks_free(&stacks);
}

static struct json *describe_place(struct page *page, struct report *report,
                                   const struct finding *finding) {
    if (!finding->sites) return json_null();
    struct ranking paths = sites_paths(report, finding->sites, finding->frame);
    struct json *place =
        JSON_OBJECT({"metric", json_text(finding->line_metric)},
                    {"frame", json_integer(page_frame(page, report, finding->frame))},
                    {"paths", page_path_nodes(page, &paths)});
    VEC_FREE(paths);
    return place;
}

static struct json *describe(struct page *page, struct report *report,
                             const struct finding *finding) {
    const char *tone = finding->kind->style == STYLE_RED      ? "bad"
                       : finding->kind->style == STYLE_YELLOW ? "warn"
                                                              : "info";
    struct json *place = describe_place(page, report, finding);
    struct json *entry = JSON_OBJECT(
        {"kind", json_text(finding->kind->title)}, {"advice", json_text(finding->advice)},
        {"saving", json_take_text(saving_text(&report->screen, &finding->saving))},
        {"action", json_take_text(finding_action(report, finding))},
        {"meaning", json_text(finding->kind->meaning)}, {"details", json_text(finding->details)},
        {"tone", json_text(tone)}, {"text", json_text(finding->text)},
        {"chain", json_take_text(finding_chain(report, finding))},
        {"nextStep", json_text(finding->next_step)}, {"place", place});
    struct json *also = json_set_array(entry, "also");
    VEC_EACH(joined, finding->also)
        json_append(also,
                    JSON_OBJECT({"kind", json_text(joined->kind->title)},
                                {"text", json_text(joined->text)},
                                {"action", json_take_text(finding_action(report, joined))},
                                {"prominent", json_bool(finding_is_prominent(finding, joined))}));
    add_stacks(page, report, finding, entry);
    struct json *lines = json_set_array(entry, "holds");
    char *line;
    for (size_t i = 0; (line = finding_held_line(report, finding, i)); i++)
        json_append(lines, json_take_text(line));
    struct json *stacks = json_set_array(entry, "held");
    for (size_t i = 0; finding->sites && i < finding->held.count && i < FINDING_STACKS; i++) {
        const struct held *held = &finding->held.items[i];
        struct json *stack = page_stack(page, report, finding->sites->folding, held->path);
        json_set(stack, "bytes", json_integer(held->bytes));
        json_append(stacks, stack);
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

static struct json *describe_verdict(struct page *page, struct report *report,
                                     const struct process_set *set) {
    (void)page;
    if (set->larger >= SETS_WITH_TOTALS) return NULL;
    const struct findings *findings = set->context;
    struct report part; /* what `report` has cached is of the whole */
    report_init(&part, report->selection, stderr);
    struct summary summary = {.finding_count = findings->list.count};
    FEATURES_EACH(verdict, verdicts) verdict->run(&part, &summary);
    struct json *entry = JSON_OBJECT({"caveat", json_text(summary.caveat)},
                                     {"allClear", json_text(summary.all_clear)});
    summary_free(&summary);
    report_free(&part);
    return entry;
}

void page_add_findings(struct page *page, struct report *report, struct json *heap) {
    struct findings findings = findings_collect(report);
    struct json *list = json_set_array(heap, "findings");
    VEC_EACH(finding, findings.list) json_append(list, describe(page, report, finding));

    struct summary summary = {.finding_count = findings.list.count};
    FEATURES_EACH(part, verdicts) part->run(report, &summary);
    json_set(heap, "verdicts", page_by_process_set(page, report, describe_verdict, &findings));
    json_set(heap, "quality", quality_text(report, &summary));
    summary_free(&summary);
    findings_free(&findings);
}
