#include "report/summary/summary.h"

#include "base/text.h"
#include "model/command_line.h"
#include "model/margin.h"
#include "report/general/feature.h"
#include "report/outcome.h"
#include "report/summary/layout.h"

enum { EVENT_ROWS = 5, SHORTEST_COMMAND = 24 };

void summary_free(struct summary *summary) {
    free(summary->totals);
    free(summary->remark);
    VEC_FREE(summary->covered);
}

void summary_covers(struct summary *summary, const char *event) {
    VEC_PUSH(summary->covered, event);
}

char **summary_clause(char **line) {
    if (*line) text_append(line, " | ");
    return line;
}

void summary_heading(struct report *report, const char *heading) {
    fputc('\n', report->screen.out);
    screen_wrap(&report->screen, STYLE_BOLD, "", 0, heading);
}

struct figure summary_with_margin(struct report *report, const struct metric *metric,
                                  int64_t total) {
    uint32_t marks = selection_marks(report->selection, metric);
    struct figure figure = screen_figure(&report->screen, metric, total, marks);
    size_t length = strlen(figure.text);
    struct margin margin = margin_for(report->selection, metric);
    if (margin_is_known(metric, marks))
        snprintf(figure.text + length, sizeof figure.text - length, " +/- %.16s",
                 units_bytes(margin_of(&margin, total)).text);
    return figure;
}

struct figure summary_total(struct report *report, const struct metric *metric) {
    return summary_with_margin(report, metric, sums_total(report->selection, metric));
}

void summary_list_sites(struct report *report, const char *heading, const char *name,
                        size_t limit) {
    const struct metric *metric = report_metric(report, name);
    if (!metric || !sums_total(report->selection, metric)) return;
    summary_heading(report, heading);
    sites_list(report, sites_folded(report, metric, report_library_folding(report), false), limit);
}

bool summary_add_total(struct report *report, struct summary *summary, const char *label,
                       const char *name) {
    const struct metric *metric = report_metric(report, name);
    if (!metric) return false;
    summary_covers(summary, metric->event);
    text_append(summary_clause(&summary->totals), "%s %s", label,
                summary_total(report, metric).text);
    return true;
}

/* The metric that stands for an event with no section of its own, given once for each event. */
static bool leads_plain_event(struct report *report, const struct summary *summary,
                              const struct metric *metric) {
    VEC_EACH(event, summary->covered)
        if (*event == metric->event) return false;
    return selection_lead_metric(report->selection, metric->event) == metric;
}

static void other_totals(struct report *report, struct summary *summary) {
    VEC_EACH(metric, report->profile->metrics)
        if (leads_plain_event(report, summary, metric))
            text_append(summary_clause(&summary->totals), "%s %s", metric->name,
                        summary_total(report, metric).text);
    uint64_t resident = 0;
    size_t measured = 0;
    for (size_t i = 0; i < report->profile->processes.count; i++) {
        uint64_t peak = report->profile->processes.items[i].record.resident_peak;
        if (!report->selection->processes[i]) continue;
        measured += peak != 0;
        if (peak > resident) resident = peak;
    }
    if (resident && !selection_splits_processes(report->selection))
        text_append(summary_clause(&summary->totals), "resident peak %s%s",
                    units_bytes((int64_t)resident).text, measured > 1 ? " (largest process)" : "");
}

static char *describe_run(const struct report *report) {
    struct outcome outcome = outcome_of(report->selection);
    char *text = outcome_text(&outcome);
    text_append(&text, " | %s", outcome.counts);
    outcome_free(&outcome);
    return text;
}

static void print_header(struct report *report, struct summary *summary) {
    struct screen *screen = &report->screen;
    const struct process *first = selection_first_process(report->selection);
    char *run = describe_run(report);
    size_t used = strlen("cairn:  | ") + strlen(run);
    char *command =
        text_fit(first->command,
                 used + SHORTEST_COMMAND < screen->width ? screen->width - used : SHORTEST_COMMAND);
    char *line = text_format("cairn: %s | %s", command, run);
    screen_wrap(screen, STYLE_BOLD, "", 0, line);
    if (report->selection->description)
        screen_wrap(screen, STYLE_YELLOW, "only", 5, report->selection->description);
    if (summary->totals) screen_clauses(screen, STYLE_PLAIN, summary->totals);
    if (summary->remark) screen_wrap(screen, STYLE_PLAIN, "", 0, summary->remark);
    free(line);
    free(command);
    free(run);
}

static const char *why_nothing_was_recorded(const struct report *report) {
    bool is_sampled = false;
    VEC_EACH(metric, report->profile->metrics) {
        if (metric->sized && !metric->period)
            return "No events were recorded, which is no sign of health: the program made none, "
                   "made them during a pause, or made them where cairn cannot see, as with an "
                   "allocator of its own.";
        is_sampled |= metric->period != 0;
    }
    return is_sampled ? "No samples were taken, as the run was shorter than their period; run it "
                        "for longer, or give the event a smaller period after @."
                      : "No events were recorded: the program made none of this kind that cairn "
                        "can see.";
}

static void print_verdict(struct report *report, const struct summary *summary) {
    if (summary->finding_count) {
        summary_heading(report, "FINDINGS");
    } else if (!report->profile->metrics.count) {
        screen_wrap(&report->screen, STYLE_PLAIN, "", 0,
                    "Only the processes were recorded; `cairn events` lists what else can be.");
    } else if (!selection_statistic(report->selection, STAT_SAMPLES_RECORDED)) {
        screen_wrap(&report->screen, STYLE_YELLOW, "", 0, why_nothing_was_recorded(report));
    } else if (summary->all_clear) {
        screen_wrap(&report->screen, STYLE_BOLD, "No findings.", 13, summary->all_clear);
    } else if (summary->caveat) {
        screen_wrap(&report->screen, STYLE_YELLOW, "No findings.", 13, summary->caveat);
    }
}

void other_events_section(struct report *report, struct summary *summary) {
    VEC_EACH(metric, report->profile->metrics) {
        if (!leads_plain_event(report, summary, metric) || !sums_total(report->selection, metric))
            continue;
        summary_heading(report, metric->event);
        sites_list(report, sites_new(report, metric, false), EVENT_ROWS);
    }
}

static const char *next_view(const struct selection *selection) {
    struct error ignored;
    bool has_paths = selection_statistic(selection, STAT_SAMPLES_RECORDED) &&
                     selection_choose_metric(selection, NULL, &ignored);
    return has_paths ? "--view top-down" : "--view stats";
}

/* Takes a command for this profile. The newest profile needs no name. */
static char *without_newest(const struct profile *profile, char *command) {
    struct error ignored;
    char *newest = profile_newest(&ignored);
    if (text_equal(newest, profile->location)) {
        char *location = profile_operand(profile);
        char *options = command + strlen("cairn report");
        const char *rest = options + 1 + strlen(location);
        memmove(options, rest, strlen(rest) + 1);
        free(location);
    }
    free(newest);
    return command;
}

static void print_next_steps(struct report *report, struct summary *summary) {
    screen_legend(&report->screen);
    char *location = profile_operand(report->profile);
    char *command = without_newest(
        report->profile, summary->finding_count
                             ? report_command(report, "--finding 1")
                             : selection_command(report->selection, next_view(report->selection)));
    char *line = text_format("saved in %s | next: %s, or --html FILE", location, command);
    screen_clauses(&report->screen, STYLE_DIM, line);
    free(line);
    free(command);
    free(location);
}

static void buffer_report(struct report *report, struct layout *layout) {
    struct screen *screen = &report->screen;
    struct findings findings = findings_collect(report);
    struct summary summary = {.finding_count = findings.list.count};
    output_buffer_begin(&layout->head, screen);
    FEATURES_EACH(part, verdicts) part->run(report, &summary);
    FEATURES_EACH(part, totals) part->run(report, &summary);
    other_totals(report, &summary);
    print_header(report, &summary);
    print_verdict(report, &summary);
    output_buffer_end(&layout->head, screen);
    layout->finding_count = findings.list.count;
    for (size_t i = 0; i < findings.list.count; i++) {
        struct laid_part laid = {.priority = layout_priority(&findings, i, screen->height)};
        output_buffer_begin(&laid.buffer, screen);
        findings_print_brief(report, &findings, i);
        output_buffer_end(&laid.buffer, screen);
        VEC_PUSH(layout->parts, laid);
    }
    FEATURES_EACH(section, sections) {
        struct laid_part laid = {.priority = section->priority};
        output_buffer_begin(&laid.buffer, screen);
        section->run(report, &summary);
        output_buffer_end(&laid.buffer, screen);
        summary.has_sections |= laid.buffer.rows > 0;
        VEC_PUSH(layout->parts, laid);
    }
    output_buffer_begin(&layout->foot, screen);
    quality_section(report, &summary);
    print_next_steps(report, &summary);
    output_buffer_end(&layout->foot, screen);
    findings_free(&findings);
    summary_free(&summary);
}

bool summary_view(struct report *report, struct error *err) {
    (void)err;
    struct layout layout = {.command =
                                without_newest(report->profile, report_command(report, "--all"))};
    buffer_report(report, &layout);
    if (!report->whole && !report->limit) layout_fit(&layout, &report->screen);
    layout_print(&layout, &report->screen);
    return true;
}
