/* page.c: how the run ended, and whether its file is a merged one. */
#include "base/text.h"
#include "features/jobs/feature.h"
#include "report/outcome.h"

/* Doubts that have one consequence share a sentence. */
static struct json *describe_doubts(const struct selection *selection) {
    struct ending_doubts doubts = endings_of_run(selection);
    struct json *list = json_array();
    char *text = NULL;
    VEC_EACH(doubt, doubts) {
        text_append(&text, "%s; ", doubt->cause);
        if (doubt + 1 < doubts.items + doubts.count &&
            text_equal(doubt[1].consequence, doubt->consequence))
            continue;
        text_append(&text, "%s", doubt->consequence);
        json_append(list, json_take_text(text_safe(text)));
        free(text);
        text = NULL;
    }
    endings_free(&doubts);
    return list;
}

struct json *outcome_page(struct page *page, struct report *report) {
    (void)page;
    struct outcome outcome = outcome_of(report->selection);
    struct json *entry = JSON_OBJECT(
        {"command", json_text(selection_first_process(report->selection)->command)},
        {"ending", json_text(outcome.ending)}, {"duration", json_integer(outcome.duration_ns)},
        {"counts", json_text(outcome.counts)}, {"doubts", describe_doubts(report->selection)});
    outcome_free(&outcome);
    return entry;
}

struct json *merged_page(struct page *page, struct report *report) {
    (void)page;
    if (!profile_is_merged(report->profile)) return NULL;
    return JSON_OBJECT({"hasProcessTotals", json_bool(!report->selection->paths)});
}
