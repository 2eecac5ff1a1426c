/* failure_text.c: the processes and call paths that are shown beneath a failure. */
#include "base/text.h"
#include "base/units.h"
#include "features/check/paths.h"
#include "features/check/stacks.h"
#include "features/check/text.h"
#include "model/peaks.h"

enum { DEFAULT_ROWS = 10, MAX_PARTS = 5, MAX_PROGRAMS = 3, FIGURE_WIDTH = 10 };

/* The paths of one failure, or of one process's part in it. */
struct failure {
    struct report *report;
    const struct check *check;
    const struct check_item *item;
    const struct ranking *failing_paths;
    const struct leaks *leaks;
    bool names_processes;
};

static size_t row_limit(const struct report *report) {
    return report->limit ? report->limit : DEFAULT_ROWS;
}

static char *blocks_text(int64_t bytes, int64_t count) {
    return text_format("%s in %s block%s", units_bytes(bytes).text, units_exact(count).text,
                       units_plural(count));
}

/* What hangs from the owner, by the frame that answers for each allocation. */
static void append_parts(char **text, const struct failure *failure, const struct leak *leak) {
    const struct profile *profile = failure->report->profile;
    const struct folding *folding = report_folding(failure->report, failure->item->metric);
    struct losses losses = {0};
    VEC_EACH(part, leak->parts)
        VEC_PUSH(losses,
                 (struct loss){.path = frame_place(
                                   profile, path_frame_id(profile, folding->sites[part->place])),
                               .owner = leak->owner,
                               .is_indirect = true,
                               .bytes = part->bytes,
                               .count = part->count});
    struct leaks by_frame = leaks_group(&losses, NULL);
    size_t limit = failure->report->limit > MAX_PARTS ? failure->report->limit : MAX_PARTS;
    for (size_t i = 0; by_frame.count && i < by_frame.items->parts.count; i++) {
        if (i == limit) {
            text_append(text, "    holds blocks from other places (%zu); see --limit\n",
                        by_frame.items->parts.count - limit);
            break;
        }
        const struct leak_part *part = &by_frame.items->parts.items[i];
        char *amount = blocks_text(part->bytes, part->count);
        char *place = frame_label(profile, part->place);
        check_add_line(text, "    ", text_format("holds %s from %s", amount, place));
        free(place);
        free(amount);
    }
    leaks_free(&by_frame);
    VEC_FREE(losses);
}

static void describe_leak(char **title, const struct check_item *item, const struct leak *leak) {
    if (item->has_baseline) return;
    if (item->metric->unit == UNIT_BYTES)
        text_append(title, " in %s block%s", units_exact(leak->count).text,
                    units_plural(leak->count));
    if (!leak->parts.count) return;
    if (!leak->direct_count) {
        text_append(title, ", lost indirectly through blocks from this path");
        return;
    }
    char *direct = blocks_text(leak->direct_bytes, leak->direct_count);
    text_append(title, " (%s lost directly)", direct);
    free(direct);
}

static void name_program(char **title, const struct profile *profile, uint32_t path) {
    for (; path; path = path_parent(profile, path)) {
        const struct module *module = &profile->modules.items[path_function(profile, path)->module];
        if (!(module->flags & MODULE_EXECUTABLE)) continue;
        text_append(title, ", in %s", module->name);
        return;
    }
}

static void name_processes(char **title, const struct failure *failure, const uint32_t *ids,
                           uint32_t path) {
    const struct profile *profile = failure->report->profile;
    struct ranking processes = {0};
    if (failure->item->by_leak) processes = check_leak_processes(failure->check, ids, path);
    if (!processes.count || check_shared_group(profile, processes.items->row)) {
        name_program(title, profile, path);
    } else {
        char *label = check_process_label(&profile->processes.items[processes.items->row]);
        text_append(title, ", in %s", label);
        if (processes.count > 1) text_append(title, " and %zu more", processes.count - 1);
        free(label);
    }
    VEC_FREE(processes);
}

/* The leaks that a stack's paths own, as one. Returns false if there is none. */
static bool join_leaks(const struct failure *failure, const uint32_t *ids, struct leak *joined) {
    bool found = false;
    VEC_EACH(leak, *failure->leaks) {
        if (ids[leak->owner] != ids[joined->owner]) continue;
        found = true;
        leak_add(joined, leak);
    }
    return found;
}

static void append_stack(char **text, const struct failure *failure, const uint32_t *ids,
                         const struct check_stack *stack) {
    const struct check_item *item = failure->item;
    struct leak leak = {.owner = stack->paths.items->row};
    bool is_leak = item->by_leak && join_leaks(failure, ids, &leak);
    char *title = text_format("%s%s", item->has_baseline ? "+" : "",
                              check_figure(failure->report, item, stack->value).text);
    if (is_leak) describe_leak(&title, item, &leak);
    if (failure->names_processes) name_processes(&title, failure, ids, leak.owner);
    check_add_line(text, "  ", title);
    check_stack_append(text, failure->report, stack);
    if (is_leak) append_parts(text, failure, &leak);
    VEC_FREE(leak.parts);
}

static void append_paths(char **text, const struct failure *failure) {
    struct report *report = failure->report;
    struct check_stacks stacks = check_stacks_group(report, failure->failing_paths);
    size_t limit = row_limit(report);
    int64_t rest = 0;
    for (size_t i = 0; i < stacks.list.count; i++) {
        if (i < limit)
            append_stack(text, failure, stacks.ids, &stacks.list.items[i]);
        else
            rest += stacks.list.items[i].value;
    }
    if (stacks.list.count > limit)
        text_append(text, "  %s in other paths (%zu); see --limit\n",
                    check_figure(report, failure->item, rest).text, stacks.list.count - limit);
    check_stacks_free(&stacks);
}

char *check_process_paths(struct report *report, const struct check *check,
                          const struct check_item *item, const struct process_verdict *verdict) {
    char *text = NULL;
    const struct process *process = &report->profile->processes.items[verdict->process];
    if (verdict->baseline_process && check->rules->baseline->profile->processes.count > 1) {
        char *command = check_command(verdict->baseline_process);
        check_add_line(&text, "  ",
                       reconcat(command, "compared with the baseline's ", command, NULL));
    }
    const struct process_group *process_group =
        check_shared_group(report->profile, verdict->process);
    if (process_group)
        check_add_line(&text, "  ",
                       text_format("a merged file has no process's own paths; these are %s the %u "
                                   "processes of %s",
                                   item->by_leak ? "the leaks of" : "the most on each path among",
                                   process_group->members, process->program));
    struct process_paths paths = check_paths_of(check, item, verdict);
    append_paths(&text,
                 &(struct failure){report, check, item, &paths.failing_paths, &paths.leaks, false});
    process_paths_free(&paths);
    return text;
}

static void append_processes(char **text, struct report *report, const struct check_item *item) {
    size_t limit = row_limit(report);
    text_append(text, "  in %s", units_exact((int64_t)item->failed_processes).text);
    if (item->is_per_process)
        text_append(text, " of %s", units_exact((int64_t)item->verdicts.count).text);
    text_append(text, " processes:\n");
    for (size_t i = 0; i < item->failed_processes && i < limit; i++) {
        const struct process_verdict *verdict = &item->verdicts.items[i];
        char *label = check_process_label(&report->profile->processes.items[verdict->process]);
        if (verdict->baseline_process)
            text_append(&label, ", baseline %s",
                        check_figure(report, item, verdict->baseline).text);
        check_add_line(text, "    ",
                       text_format("%*s  %s", FIGURE_WIDTH,
                                   check_figure(report, item, verdict->value).text, label));
        free(label);
    }
    if (item->failed_processes > limit)
        text_append(text, "    %*s  and %zu more; see --limit\n", FIGURE_WIDTH, "",
                    item->failed_processes - limit);
}

/* The runs of one program mostly peak alike, so its worst stands for them. */
static void append_peaks(char **text, struct report *report, const struct check *check,
                         const struct check_item *item) {
    struct interned programs = {0};
    for (size_t i = 0; i < item->failed_processes && programs.texts.count < MAX_PROGRAMS; i++) {
        const struct process_verdict *verdict = &item->verdicts.items[i];
        const struct process *process = &report->profile->processes.items[verdict->process];
        size_t known = programs.texts.count;
        if (intern(&programs, process->program) < known) continue;
        if (item->failed_processes > 1) {
            char *label = check_process_label(process);
            check_add_line(text, "  ", reconcat(label, "at the peak of ", label, ":", NULL));
        }
        char *paths = check_process_paths(report, check, item, verdict);
        if (paths) text_append(text, "%s", paths);
        free(paths);
    }
    interned_free(&programs);
}

char *check_failure_text(struct report *report, const struct check *check,
                         const struct check_item *item) {
    char *text = NULL;
    if (item->outcome != CHECK_FAILED) return NULL;
    if (item->failed_processes > 1) append_processes(&text, report, item);
    bool names_processes = report->profile->processes.count > 1 && item->failed_processes != 1;
    if (metric_is_peak(item->metric))
        append_peaks(&text, report, check, item);
    else
        append_paths(&text, &(struct failure){report, check, item, &item->failing_paths,
                                              &check->leaks, names_processes});
    return text;
}
