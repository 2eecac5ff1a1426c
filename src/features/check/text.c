#include "features/check/text.h"

#include "base/text.h"
#include "base/units.h"
#include "features/check/paths.h"
#include "format/records/leaks.h"
#include "model/command_line.h"
#include "model/peaks.h"
#include "report/summary/summary.h"

enum { LABEL_WIDTH = 8, COMMAND_WIDTH = 200, FEW_RULES = 3 };

struct figure check_figure(struct report *report, const struct check_item *item, int64_t value) {
    return screen_figure(&report->screen, item->metric, value, 0);
}

/* Whether a reader needs to be told which process is meant. */
static bool names_processes(const struct profile *profile) {
    return profile->processes.count > 1 || profile->processes.items[0].record.rank >= 0;
}

char *check_command(const struct process *process) {
    return text_fit(process->command, COMMAND_WIDTH);
}

char *check_process_label(const struct process *process) {
    char *label = check_command(process);
    text_append(&label, " (%s", process->record.flags & PROCESS_FORKED ? "forked, " : "");
    if (process->record.rank >= 0) text_append(&label, "rank %d, ", process->record.rank);
    text_append(&label, "pid %u)", process->record.pid);
    return label;
}

static char *against_limit(struct report *report, const struct check_item *item,
                           const struct process_verdict *figures, struct figure value) {
    bool failed = figures->outcome == CHECK_FAILED;
    char *text =
        text_format("%s is %s, %s the limit of %s", item->name, value.text,
                    failed ? "over" : "within", check_figure(report, item, figures->limit).text);
    if (failed && figures->limit)
        text_append(&text, " by %s",
                    check_figure(report, item, figures->value - figures->limit).text);
    if (item->has_baseline)
        text_append(&text, " (baseline %s)", check_figure(report, item, figures->baseline).text);
    return text;
}

/* With the margin of that process alone, if it is sampled. */
static struct figure own_figure(struct report *report, const struct check_item *item,
                                const struct process_verdict *verdict) {
    if (!(verdict->marks & METRIC_ESTIMATED))
        return screen_figure(&report->screen, item->metric, verdict->value, verdict->marks);
    const struct selection *whole = report->selection;
    struct selection one = selection_of_process(whole, verdict->process);
    report->selection = &one;
    struct figure figure = summary_with_margin(report, item->metric, verdict->value);
    report->selection = whole;
    free(one.processes);
    return figure;
}

char *check_process_headline(struct report *report, const struct check *check,
                             const struct check_item *item, const struct process_verdict *verdict) {
    const struct process *process = &report->profile->processes.items[verdict->process];
    char *label = check_process_label(process);
    char *text = NULL;
    if (verdict->is_skipped) {
        char *how = ending_text(process, check->endings[verdict->process]);
        text = text_format("%s is not checked in %s, which %s", item->name, label, how);
        free(how);
    } else if (verdict->outcome == CHECK_UNKNOWN) {
        text =
            text_format("%s cannot be judged in %s: %s", item->name, label, verdict->why_unknown);
    } else {
        text = against_limit(report, item, verdict, own_figure(report, item, verdict));
        if (names_processes(report->profile)) text_append(&text, ", in %s", label);
    }
    free(label);
    return text;
}

static char *peak_headline(struct report *report, const struct check *check,
                           const struct check_item *item) {
    char *text = check_process_headline(report, check, item, item->verdicts.items);
    if (item->outcome == CHECK_PASSED && item->verdicts.count > 1)
        text_append(&text, ", the largest of %s processes",
                    units_exact((int64_t)item->verdicts.count).text);
    return text;
}

static struct figure total_figure(struct report *report, const struct check_item *item) {
    return item->marks & METRIC_ESTIMATED
               ? summary_with_margin(report, item->metric, item->value)
               : screen_figure(&report->screen, item->metric, item->value, item->marks);
}

char *check_headline(struct report *report, const struct check *check,
                     const struct check_item *item) {
    if (item->doubt)
        return text_format(
            "%s is %s, and cannot be judged: %s", item->name,
            screen_figure(&report->screen, item->metric, item->value, item->marks).text,
            item->doubt->cause);
    if (item->outcome == CHECK_UNKNOWN)
        return text_format("%s is %s: %s", item->name,
                           item->marks & METRIC_INCOMPLETE ? "partly unknown" : "unknown",
                           item->why_unknown);
    if (metric_is_peak(item->metric) && item->is_per_process)
        return peak_headline(report, check, item);
    struct process_verdict total = {.outcome = item->outcome,
                                    .value = item->value,
                                    .limit = item->limit,
                                    .baseline = item->baseline};
    char *text = against_limit(report, item, &total, total_figure(report, item));
    if (item->failed_processes == 1 && names_processes(report->profile)) {
        char *label =
            check_process_label(&report->profile->processes.items[item->verdicts.items->process]);
        text_append(&text, ", in %s", label);
        free(label);
    }
    if (item->suppressed)
        text_append(&text, "; %s more is suppressed",
                    check_figure(report, item, item->suppressed).text);
    return text;
}

void check_add_line(char **text, const char *indent, char *line) {
    char *safe = text_safe(line); /* now, while its line breaks can be told from ours */
    text_append(text, "%s%s\n", indent, safe);
    free(safe);
    free(line);
}

/* Takes `remark`. */
static void add_note(char **text, const struct process *first, size_t count, char *remark) {
    char *line = text_format("in %s (pid %u)", first->program, first->record.pid);
    if (count > 1) text_append(&line, " and %zu more", count - 1);
    text_append(&line, ", %s", remark);
    check_add_line(text, "note    ", line);
    free(remark);
}

static void add_uncovered(char **text, const struct check *check) {
    if (check->turned_off.count)
        add_note(text, check->turned_off.first, check->turned_off.count,
                 xstrdup(LSAN_TURNED_OFF_NOTE));
    const struct outside *outside = &check->outside;
    char *command = profile_command(check->suppressed.selection->profile, "");
    if (outside->process)
        add_note(text, outside->process, outside->processes,
                 text_format("most anonymous memory (%s%s%s) is outside the heap, where no leak "
                             "is found; %s says where it is",
                             outside->is_lower_bound ? "at least " : "",
                             units_bytes(outside->bytes).text,
                             outside->processes > 1 ? " in the first" : "", command));
    free(command);
}

char *check_warnings(const struct check *check) {
    char *text = NULL;
    VEC_EACH(problem, check->suppressed.carried.problems.texts)
        check_add_line(&text, "WARNING ", xstrdup(*problem));
    VEC_EACH(doubt, check->doubts) check_add_line(&text, "WARNING ", ending_doubt_text(doubt));
    VEC_EACH(child, check->stopped) check_add_line(&text, "note    ", ending_doubt_text(child));
    add_uncovered(&text, check);
    return text;
}

char *check_suppression_use(const struct check *check, bool lists_unused) {
    const struct suppressions *rules = check->suppressed.rules;
    char *text = NULL;
    size_t unused = 0;
    for (size_t i = 0; i < rules->count; i++) {
        const struct suppression *rule = &rules->items[i];
        struct amount amount = check->suppressed.by_rule[i];
        unused += !amount.count;
        if (amount.count)
            check_add_line(&text, "  used    ",
                           text_format("%s (%s:%zu): %s in %s block%s", rule->name, rule->file,
                                       rule->line, units_bytes(amount.bytes).text,
                                       units_exact(amount.count).text, units_plural(amount.count)));
    }
    if (unused > FEW_RULES && !lists_unused) {
        text_append(&text, "  unused  %s rules; --list-unused names them\n",
                    units_exact((int64_t)unused).text);
        return text;
    }
    for (size_t i = 0; i < rules->count; i++) {
        const struct suppression *rule = &rules->items[i];
        if (!check->suppressed.by_rule[i].count)
            check_add_line(&text, "  unused  ",
                           text_format("%s (%s:%zu)", rule->name, rule->file, rule->line));
    }
    return text;
}

static void print_lines(struct report *report, char *lines) {
    if (lines) fputs(lines, report->screen.out);
    free(lines);
}

/* Budgets replace the default rule, which should not go unnoticed. */
static void mention_unchecked_losses(struct report *report, const struct check *check) {
    VEC_EACH(item, check->items)
        if (text_starts(item->name, "lost_")) return;
    int64_t bytes = 0;
    VEC_EACH(loss, check->suppressed.remaining) bytes += loss->bytes;
    if (bytes)
        screen_put(&report->screen, STYLE_YELLOW,
                   "%-*s%s is lost, with no limit set; add --max lost_bytes=0 to fail on that\n",
                   LABEL_WIDTH, "note", units_bytes(bytes).text);
}

void check_print(struct report *report, const struct check *check) {
    static const struct {
        const char *label, *ending;
        enum style style;
    } outcomes[] = {[CHECK_PASSED] = {"ok", "passed", STYLE_PLAIN},
                    [CHECK_UNKNOWN] = {"UNKNOWN", "could not be decided", STYLE_YELLOW},
                    [CHECK_FAILED] = {"FAILED", "failed", STYLE_RED}};
    struct screen *screen = &report->screen;
    print_lines(report, check_warnings(check));
    VEC_EACH(item, check->items) {
        char *headline = check_headline(report, check, item);
        screen_put(screen, outcomes[item->outcome].style, "%-*s%s\n", LABEL_WIDTH,
                   outcomes[item->outcome].label, headline);
        free(headline);
        print_lines(report, check_failure_text(report, check, item));
    }
    mention_unchecked_losses(report, check);
    if (check->suppressed.rules->count) screen_put(screen, STYLE_BOLD, "SUPPRESSIONS\n");
    print_lines(report, check_suppression_use(check, check->rules->lists_unused));
    screen_legend(screen);
    const char *only = report->selection->description;
    screen_put(screen, STYLE_BOLD, "The check of %s%s%s%s %s.\n", report->profile->location,
               only ? " (" : "", only ? only : "", only ? ")" : "",
               outcomes[check->outcome].ending);
}

void check_write_suppressions(struct report *report, const struct check *check) {
    const struct profile *profile = report->profile;
    /* A rule's name does not depend on what the user chose to be shown. */
    struct folding *folding = folding_new(profile, FOLD_STANDARD, &fold_defaults);
    bool *is_owner = xcalloc(profile->paths.nodes.count, sizeof *is_owner);
    VEC_EACH(loss, check->suppressed.remaining) is_owner[loss->owner] = true;
    struct interned written = {0};
    fputs(
        "# Known leaks, for cairn check --suppressions. Each rule also covers what hangs from its "
        "blocks.\n",
        report->screen.out);
    if (check->job_is_incomplete)
        fputs("# Not every rank of the job reached its end, so some leaks may be missing.\n",
              report->screen.out);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        if (!is_owner[path]) continue;
        char *frames = suppressions_frames_for(profile, path);
        size_t known = written.texts.count;
        if (intern(&written, frames) == known) {
            char *function =
                function_label(profile, path_frame(profile, folding->sites[path])->function);
            char *name = text_safe(function);
            fprintf(report->screen.out, "{\n   lost in %s\n   Memcheck:Leak\n%s%s}\n", name,
                    "   match-leak-kinds: definite,indirect\n", frames);
            free(name);
            free(function);
        }
        free(frames);
    }
    interned_free(&written);
    free(is_owner);
    folding_free(folding);
}

void check_write_pending_suppressions(FILE *out) {
    fputs("# There are no rules yet, as the run has not been checked.\n", out);
}
