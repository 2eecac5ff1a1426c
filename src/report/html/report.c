/* report.c: the page of one profile. */
#include "model/process_groups.h"
#include "report/feature.h"

static json_t *describe_process(const struct selection *selection, size_t index) {
    const struct process *process = &selection->profile->processes.items[index];
    if (!selection->processes[index]) return json_null();
    const struct process_record *record = &process->record;
    char *ending = process_ending(process);
    bool partial = selection->profile->lost_images || process->damage ||
                   process->stats[COUNTER_CHILDREN_UNRECORDED];
    json_t *entry =
        json_pack("{sI so so so sI ss sI sI sI sI sb sb}", "pid", (json_int_t)record->pid,
                  "program", json_text(process->program), "command", json_text(process->command),
                  "host", json_text(process->host), "rank", (json_int_t)record->rank, "ending",
                  ending, "started", (json_int_t)(record->start_unix_ns / 1000000), "duration",
                  (json_int_t)record->end_ns, "residentPeak", (json_int_t)record->resident_peak,
                  "successor", (json_int_t)process->successor, "forked",
                  (record->flags & PROCESS_FORKED) != 0, "partial", partial);
    free(ending);
    return entry;
}

/* What the command's filters left out is null, so that ids stay the profile's. */
static void add_tasks(struct page *page, const struct selection *selection) {
    json_t *processes = page_list(page->root, "processes");
    for (size_t i = 0; i < selection->profile->processes.count; i++)
        json_array_append_new(processes, describe_process(selection, i));
    json_t *threads = page_list(page->root, "threads");
    for (size_t i = 0; i < selection->profile->threads.count; i++) {
        const struct thread *thread = &selection->profile->threads.items[i];
        json_array_append_new(threads, !selection->threads[i]
                                           ? json_null()
                                           : json_pack("{sI sI so sI sb}", "process",
                                                       (json_int_t)thread->process, "tid",
                                                       (json_int_t)thread->record.tid, "name",
                                                       json_text(thread->name), "members",
                                                       (json_int_t)thread->record.members, "main",
                                                       (thread->record.flags & THREAD_MAIN) != 0));
    }
}

static void add_process_groups(struct page *page, const struct selection *selection) {
    const struct profile *profile = selection->profile;
    json_t *process_groups = page_list(page->root, "pools");
    VEC_EACH(process_group, profile->process_groups)
        json_array_append_new(process_groups, json_integer(process_group->first_member));
    json_t *processes = json_object_get(page->root, "processes");
    bool *whole = process_groups_whole(selection);
    for (size_t i = 0; i < profile->processes.count; i++) {
        uint32_t process_group = profile->processes.items[i].process_group;
        if (process_group && whole[process_group])
            json_object_set_new(json_array_get(processes, i), "pool", json_integer(process_group));
    }
    free(whole);
}

static void add_key(struct page *page, struct report *report, json_t *object,
                    const struct page_key *key) {
    json_t *value = key->run(page, report);
    if (value) json_object_set_new(object, key->name, value);
}

static void add_heap(struct page *page, struct report *report, json_t *heaps, const char *name) {
    const struct selection *whole = report->selection;
    struct selection part = *whole;
    part.heap = name;
    report->selection = &part;
    const struct metric *lead = selection_lead_metric(&part, NULL);
    json_t *heap =
        json_pack("{so so}", "name", json_text(name), "lead", json_text(lead ? lead->name : NULL));
    page_add_findings(page, report, heap);
    FEATURES_EACH(key, heap_page) add_key(page, report, heap, key);
    json_array_append_new(heaps, heap);
    report->selection = whole;
}

static void add_heaps(struct page *page, struct report *report) {
    json_t *heaps = page_list(page->root, "heaps");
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
    json_object_set_new(page.root, "only", json_text(report->selection->description));
    json_object_set_new(page.root, "notices", page_notices(report->selection));
    add_tasks(&page, report->selection);
    add_process_groups(&page, report->selection);
    page_add_figures(&page, report);
    add_heaps(&page, report);
    FEATURES_EACH(key, page) add_key(&page, report, page.root, key);
    if (options->sources) page_add_sources(&page, report->profile);
    return page_finish(&page, err);
}
