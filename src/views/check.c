#include "views/check.h"

#include "base/text.h"
#include "base/units.h"
#include "views/summary.h"

enum { DEFAULT_PATHS = 10, MOST_FRAMES = 64, LABEL_WIDTH = 8 };

static struct marked figure(struct report *report, const struct check_item *item, int64_t value) {
    return screen_figure(&report->screen, item->metric, value, 0);
}

char *check_headline(struct report *report, const struct check_item *item) {
    if (item->doubt)
        return text_format(
            "%s is %s, and cannot be judged: %s", item->name,
            screen_figure(&report->screen, item->metric, item->value, item->marks).text,
            item->doubt->cause);
    if (item->outcome == CHECK_UNKNOWN)
        return text_format("%s is %s: %s", item->name,
                           item->marks & METRIC_INCOMPLETE ? "partly unknown" : "unknown",
                           item->why_unknown);
    bool failed = item->outcome == CHECK_FAILED;
    struct marked value = summary_with_margin(report, item->metric, item->value);
    char *text = text_format("%s is %s, %s the limit of %s", item->name, value.text,
                             failed ? "over" : "within", figure(report, item, item->limit).text);
    if (failed && item->limit)
        text_append(&text, " by %s", figure(report, item, item->value - item->limit).text);
    if (item->has_baseline)
        text_append(&text, " (baseline %s)", figure(report, item, item->baseline).text);
    if (item->excused)
        text_append(&text, "; %s more is suppressed", figure(report, item, item->excused).text);
    return text;
}

static void append_line(char **text, const char *indent, char *line) {
    char *safe = text_safe(line); /* now, while its line breaks can be told from ours */
    text_append(text, "%s%s\n", indent, safe);
    free(safe);
    free(line);
}

static void append_stack(char **text, const struct profile *profile, uint32_t path) {
    const struct tree_node *nodes = profile->paths.nodes.items;
    for (int shown = 0; path; path = nodes[path].parent) {
        if (shown++ == MOST_FRAMES) {
            text_append(text, "      ...\n");
            return;
        }
        uint32_t frame = nodes[path].label;
        int64_t repeats = 1;
        for (; nodes[nodes[path].parent].label == frame; repeats++) path = nodes[path].parent;
        char *label = frame_label(profile, frame);
        if (repeats > 1) text_append(&label, " (%s times)", units_exact(repeats).text);
        append_line(text, "      ", label);
        if (strcmp(path_function(profile, path)->name, "main") == 0) return;
    }
}

static void describe_loss(char **title, const struct check *check, uint32_t path) {
    int64_t counts[2] = {0};
    VEC_EACH(loss, check->excused.remaining)
        if (loss->path == path) counts[loss->is_indirect] += loss->count;
    int64_t count = counts[false] + counts[true];
    text_append(title, " in %s block%s", units_exact(count).text, units_plural(count));
    if (!counts[false])
        text_append(title, ", lost indirectly");
    else if (counts[true])
        text_append(title, ", %s lost directly", units_exact(counts[false]).text);
}

static void name_program(char **title, const struct profile *profile, uint32_t path) {
    for (; path && profile->processes.count > 1; path = path_parent(profile, path)) {
        const struct module *module = &profile->modules.items[path_function(profile, path)->module];
        if (!(module->flags & MODULE_EXECUTABLE)) continue;
        text_append(title, ", in %s", module->name);
        return;
    }
}

char *check_guilty_paths(struct report *report, const struct check *check,
                         const struct check_item *item) {
    size_t limit = report->limit ? report->limit : DEFAULT_PATHS;
    char *text = NULL;
    int64_t rest = 0;
    for (size_t i = 0; i < item->guilty.count; i++) {
        struct ranked path = item->guilty.items[i];
        if (i >= limit) {
            rest += path.value;
            continue;
        }
        char *title = text_format("%s%s", item->has_baseline ? "+" : "",
                                  figure(report, item, path.value).text);
        if (!item->has_baseline && strcmp(item->name, "lost_bytes") == 0)
            describe_loss(&title, check, path.row);
        name_program(&title, report->profile, path.row);
        append_line(&text, "  ", title);
        append_stack(&text, report->profile, path.row);
    }
    if (item->guilty.count > limit)
        text_append(&text, "  %s in other paths (%zu); see --limit\n",
                    figure(report, item, rest).text, item->guilty.count - limit);
    return text;
}

char *check_warnings(const struct check *check) {
    char *text = NULL;
    VEC_EACH(doubt, check->doubts) append_line(&text, "WARNING ", ending_doubt_text(doubt));
    VEC_EACH(child, check->stopped) append_line(&text, "note    ", ending_doubt_text(child));
    return text;
}

char *check_suppression_use(const struct check *check) {
    const struct suppressions *rules = &check->rules->suppressions;
    char *text = NULL;
    for (size_t i = 0; i < rules->count; i++) {
        const struct suppression *rule = &rules->items[i];
        struct amount amount = check->excused.by_rule[i];
        if (amount.count)
            append_line(&text, "  used    ",
                        text_format("%s (%s:%zu): %s in %s block%s", rule->name, rule->file,
                                    rule->line, units_bytes(amount.bytes).text,
                                    units_exact(amount.count).text, units_plural(amount.count)));
    }
    for (size_t i = 0; i < rules->count; i++) {
        const struct suppression *rule = &rules->items[i];
        if (!check->excused.by_rule[i].count)
            append_line(&text, "  unused  ",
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
    VEC_EACH(loss, check->excused.remaining) bytes += loss->bytes;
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
        char *headline = check_headline(report, item);
        screen_put(screen, outcomes[item->outcome].style, "%-*s%s\n", LABEL_WIDTH,
                   outcomes[item->outcome].label, headline);
        free(headline);
        print_lines(report, check_guilty_paths(report, check, item));
    }
    mention_unchecked_losses(report, check);
    if (check->rules->suppressions.count) screen_put(screen, STYLE_BOLD, "SUPPRESSIONS\n");
    print_lines(report, check_suppression_use(check));
    screen_legend(screen);
    const char *only = report->selection->description;
    screen_put(screen, STYLE_BOLD, "The check of %s%s%s%s %s.\n", report->profile->location,
               only ? " (" : "", only ? only : "", only ? ")" : "",
               outcomes[check->outcome].ending);
}

void check_write_suppressions(struct report *report, const struct check *check) {
    const struct profile *profile = report->profile;
    const struct folding *folding =
        report_folding(report, selection_metric(report->selection, "lost_bytes"));
    bool *is_owner = xcalloc(profile->paths.nodes.count, sizeof *is_owner);
    VEC_EACH(loss, check->excused.remaining) is_owner[loss->owner] = true;
    struct interned written = {0};
    fputs(
        "# Known leaks, for cairn check --suppressions. Each rule also covers what hangs from its "
        "blocks.\n",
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
}
