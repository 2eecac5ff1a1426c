/* report.c: the page of one profile. */
#include "model/process_groups.h"
#include "report/feature.h"
#include "report/outcome.h"

static struct json *describe_process(const struct selection *selection, size_t index,
                                     const bool *whole_groups, struct ending ending) {
    const struct process *process = &selection->profile->processes.items[index];
    if (!selection->processes[index]) return json_null();
    const struct process_record *record = &process->record;
    bool partial = selection->profile->lost_images || process->damage ||
                   process->stats[COUNTER_CHILDREN_UNRECORDED];
    struct json *entry = JSON_OBJECT(
        {"pid", json_integer(record->pid)}, {"program", json_text(process->program)},
        {"command", json_text(process->command)}, {"host", json_text(process->host)},
        {"rank", json_integer(record->rank)},
        {"ending", json_take_text(process_ending(process, ending))},
        {"cutShort", json_bool(process_is_cut_short(process, ending))},
        {"started", json_integer(record->start_unix_ns / 1000000)},
        {"duration", json_integer(record->end_ns)},
        {"residentPeak", json_integer(record->resident_peak)},
        {"successor", json_integer(process->successor)},
        {"forked", json_bool(record->flags & PROCESS_FORKED)}, {"partial", json_bool(partial)});
    if (process->process_group && whole_groups[process->process_group])
        json_set(entry, "pool", json_integer(process->process_group));
    return entry;
}

/* What the command's filters left out is null, so that ids stay the profile's. */
static void add_tasks(struct page *page, const struct selection *selection) {
    struct json *processes = json_set_array(page->root, "processes");
    bool *whole_groups = process_groups_whole(selection);
    struct ending *endings = endings_by_process(selection);
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        json_append(processes, describe_process(selection, i, whole_groups, endings[i]));
    free(endings);
    free(whole_groups);
    struct json *threads = json_set_array(page->root, "threads");
    for (size_t i = 0; i < selection->profile->threads.count; i++) {
        const struct thread *thread = &selection->profile->threads.items[i];
        json_append(threads,
                    !selection->threads[i]
                        ? json_null()
                        : JSON_OBJECT({"process", json_integer(thread->process)},
                                      {"tid", json_integer(thread->record.tid)},
                                      {"name", json_text(thread->name)},
                                      {"members", json_integer(thread->record.members)},
                                      {"main", json_bool(thread->record.flags & THREAD_MAIN)}));
    }
}

static void add_process_groups(struct page *page, const struct selection *selection) {
    struct json *process_groups = json_set_array(page->root, "pools");
    VEC_EACH(process_group, selection->profile->process_groups)
        json_append(process_groups, json_integer(process_group->first_member));
}

/* The event's lead metric, or if that is 0, its first that is not. */
static const struct metric *telling_metric(const struct selection *selection, const char *event) {
    const struct metric *lead = selection_lead_metric(selection, event);
    if (!lead || sums_total(selection, lead)) return lead;
    VEC_EACH(metric, selection->profile->metrics)
        if (metric->event == event && selection_lists(selection, metric) &&
            sums_total(selection, metric))
            return metric;
    return lead;
}

/* The metrics whose places the first view lists: one for each event, and every kind of time. */
static struct json *list_leads(const struct selection *selection, const struct metric *first) {
    struct json *names = first ? JSON_ARRAY(json_text(first->name)) : json_array();
    const struct metric *telling = NULL;
    VEC_EACH(metric, selection->profile->metrics) {
        if (metric == first || !selection_lists(selection, metric)) continue;
        if (!telling || telling->event != metric->event)
            telling = telling_metric(selection, metric->event);
        if (metric == telling || (metric->additive && metric->unit == UNIT_NANOSECONDS))
            json_append(names, json_text(metric->name));
    }
    return names;
}

static void add_heap(struct page *page, struct report *report, struct json *heaps,
                     const char *name) {
    const struct selection *whole = report->selection;
    struct selection part = *whole;
    part.heap = name;
    report->selection = &part;
    const struct metric *lead = selection_lead_metric(&part, NULL);
    struct json *heap =
        JSON_OBJECT({"name", json_text(name)}, {"lead", json_text(lead ? lead->name : NULL)});
    json_set(heap, "leads", list_leads(&part, lead));
    page_add_findings(page, report, heap);
    FEATURES_EACH(key, heap_page) json_set(heap, key->name, key->run(page, report));
    json_append(heaps, heap);
    report->selection = whole;
}

static void add_heaps(struct page *page, struct report *report) {
    struct json *heaps = json_set_array(page->root, "heaps");
    add_heap(page, report, heaps, report->selection->heap);
    if (*report->selection->heap) return;
    struct idmap seen = {0};
    VEC_EACH(metric, report->profile->metrics)
        if (*metric->heap && idmap_add(&seen, (uintptr_t)metric->heap, metric->id) == metric->id)
            add_heap(page, report, heaps, metric->heap);
    idmap_free(&seen);
}

bool html_report(struct report *report, const struct html_options *options, struct error *err) {
    struct page page;
    page_init(&page, options);
    json_set(page.root, "only", json_text(report->selection->description));
    json_set(page.root, "notices", page_notices(report->selection));
    add_tasks(&page, report->selection);
    add_process_groups(&page, report->selection);
    page_add_figures(&page, report);
    add_heaps(&page, report);
    FEATURES_EACH(key, page) json_set(page.root, key->name, key->run(&page, report));
    if (options->sources) page_add_sources(&page, report->profile);
    return page_finish(&page, err);
}
