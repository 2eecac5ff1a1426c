/* page.c: the split of resident memory, and what lies outside the heap, for the page. */
#include "features/resident/explanation.h"
#include "features/resident/feature.h"
#include "report/html/process_sets.h"

static struct json *describe_split(const struct resident_split *split) {
    if (!split->known) return json_null();
    struct json *entry = JSON_OBJECT({"total", json_integer(split->total)},
                                     {"estimated", json_bool(split->estimated)});
    struct json *parts = json_set_array(entry, "parts");
    for (size_t i = 0; i < RESIDENT_PARTS; i++) json_append(parts, json_integer(split->parts[i]));
    json_append(parts, json_integer(split->remainder));
    return entry;
}

static struct json *describe(struct page *page, struct report *report,
                             const struct process_set *set) {
    (void)page, (void)set;
    struct explanation explanation = resident_explain(report);
    const struct resident *resident = &explanation.resident;
    struct json *entry = JSON_OBJECT(
        {"peak", describe_split(&resident->peak)}, {"end", describe_split(&resident->end)},
        {"peakTime", json_integer(resident->peak.time_ns)},
        {"endName", json_text(explanation.end_name)},
        {"summed", json_integer(explanation.processes)}, {"kills", json_text(explanation.kills)});
    struct json *list = json_set_array(entry, "details");
    VEC_EACH(detail, explanation.details)
        json_append(list, JSON_OBJECT({"bytes", json_integer(detail->bytes)},
                                      {"label", json_text(detail->label)}));
    list = json_set_array(entry, "listings");
    VEC_EACH(listing, explanation.listings)
        json_append(list, JSON_OBJECT({"metric", json_text(listing->metric->name)},
                                      {"heading", json_text(listing->heading)}));
    list = json_set_array(entry, "remarks");
    VEC_EACH(text, explanation.remarks) json_append(list, json_text(*text));
    explanation_free(&explanation);
    return entry;
}

struct json *resident_page(struct page *page, struct report *report) {
    if (!resident_sum(report->selection, NULL).peak.known) return NULL;
    struct json *entry = JSON_OBJECT(
        {"sets", page_by_process_set(page, report, describe, NULL)},
        {"byProcess", json_text(RESIDENT_BY_PROCESS)}, {"allHeaps", json_text(RESIDENT_ALL_HEAPS)},
        {"splitsProcesses", json_bool(selection_splits_processes(report->selection))});
    struct json *labels = json_set_array(entry, "labels");
    for (size_t i = 0; i < RESIDENT_PARTS; i++)
        json_append(labels, json_text(resident_parts[i].label));
    json_append(labels, json_text(RESIDENT_REMAINDER));
    return entry;
}

struct json *outside_page(struct page *page, struct report *report) {
    (void)page;
    const struct outside *outside = outside_in(report);
    if (!outside->process) return json_null();
    return JSON_OBJECT({"bytes", json_integer(outside->bytes)},
                       {"anonymous", json_integer(outside->anonymous)},
                       {"lowerBound", json_bool(outside->is_lower_bound)});
}
