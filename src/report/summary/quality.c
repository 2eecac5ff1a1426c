/* quality.c: how far the profile can be trusted, and how to get a better one. */
#include "base/text.h"
#include "report/feature.h"

enum { LABEL_WIDTH = 9, MAX_NOTICES = 6, MAX_HINTS = 2 };

static const char *const hints[][2] = {
    [NAMES_NO_LINES] = {"has no line numbers", "build it with -g"},
    [NAMES_STRIPPED] = {"has no symbols",
                        "build it with -g, install its debug package, or set DEBUGINFOD_URLS"},
    [NAMES_FILE_GONE] = {"could not be read", "put it back, and ask for this report again"},
    [NAMES_FILE_DIFFERS] = {"has changed since the run", "record again"},
};

void summary_explain(struct report *report, const char *text) {
    screen_wrap(&report->screen, STYLE_PLAIN, "", LABEL_WIDTH, text);
}

static void explain(struct report *report, char *text) {
    summary_explain(report, text);
    free(text);
}

void summary_notices(struct report *report, size_t limit) {
    struct notices notices = notices_collect(report->selection);
    size_t shown = 0;
    for (enum note_level level = NOTE_WARNING; level <= NOTE_REMARK; level++) {
        VEC_EACH(notice, notices.list) {
            if (notice->level != level || shown++ >= limit) continue;
            bool warns = level == NOTE_WARNING;
            screen_wrap(&report->screen, warns ? STYLE_YELLOW : STYLE_PLAIN, warns ? "WARNING" : "",
                        LABEL_WIDTH, notice->text);
        }
    }
    if (shown > limit) report_point_to(report, LABEL_WIDTH, "for more", "--view stats");
    notices_free(&notices);
}

/* Only binaries that answer for a visible share are worth a hint. */
static void print_hints(struct report *report, const struct metric *metric) {
    const struct profile *profile = report->profile;
    const struct folding *folding = report_folding(report, metric);
    struct sums *by_path = sums_gather(report->selection, &metric, 1, BY_PATH);
    struct sums *by_module = sums_like(by_path, profile->modules.count);
    for (uint32_t path = 1; path < profile->paths.nodes.count; path++) {
        uint32_t site = folding->sites[path];
        if (sums_is_empty(by_path, path) || folding->system[path] ||
            path_frame(profile, site)->line)
            continue;
        sums_add(by_module, path_function(profile, site)->module, by_path, path);
    }
    int64_t total = sums_total(report->selection, metric);
    struct ranking ranking = sums_rank(by_module);
    for (size_t i = 0; i < ranking.count && i < MAX_HINTS && ranking.items[i].value > total / 50;
         i++) {
        const struct module *module = &profile->modules.items[ranking.items[i].row];
        if (module->quality == NAMES_FULL || module->quality >= COUNT_OF(hints)) continue;
        /* Such as the vDSO: there is no file to put back, and its names came from the process. */
        if (module->quality == NAMES_FILE_GONE && module->flags & MODULE_NO_FILE &&
            module->path[0] == '[')
            continue;
        bool lacks_pdb = module->quality == NAMES_STRIPPED && text_is_windows_path(module->path);
        char *text = text_format("%s %s (%s of %s); %s", module->name, hints[module->quality][0],
                                 units_share(ranking.items[i].value, total).text, metric->name,
                                 lacks_pdb ? "build it with -g, or put its PDB file beside it"
                                           : hints[module->quality][1]);
        explain(report, text);
    }
    VEC_FREE(ranking);
    sums_free(by_module);
    sums_free(by_path);
}

static int64_t statistic(const struct report *report, size_t which) {
    return (int64_t)selection_statistic(report->selection, which);
}

/* Counters that have advice of their own are explained among the notices. */
static void explain_anomalies(struct report *report) {
    int64_t partial = statistic(report, STAT_UNWINDS_PARTIAL);
    if (partial > statistic(report, STAT_SAMPLES_RECORDED) / 200 &&
        !statistic(report, COUNTER_STACKS_OVER_LIMIT))
        explain(report,
                xstrdup("stacks under " FRAME_NAME_PARTIAL " stopped in code with no unwind "
                        "information; cairn run --debug unwind logs where"));
    if (statistic(report, COUNTER_BLOCKED_ASYNC))
        explain(report, text_format("%s signals came while their thread was taking another sample, "
                                    "or before cairn knew the thread",
                                    units_exact(statistic(report, COUNTER_BLOCKED_ASYNC)).text));
    int64_t confirmed = statistic(report, COUNTER_VALIDATED_CONFIRMED);
    int64_t wrong = statistic(report, COUNTER_VALIDATED_WRONG);
    int64_t probable = statistic(report, COUNTER_VALIDATED_INDIRECT) +
                       statistic(report, COUNTER_VALIDATED_TAIL) +
                       statistic(report, COUNTER_VALIDATED_OTHER);
    if (confirmed || probable || wrong)
        explain(report, text_format("return addresses: %s confirmed, %s probable, %s wrong",
                                    units_exact(confirmed).text, units_exact(probable).text,
                                    units_exact(wrong).text));
}

void quality_section(struct report *report, struct summary *summary) {
    const struct selection *selection = report->selection;
    uint64_t recorded = selection_statistic(selection, STAT_SAMPLES_RECORDED);
    uint64_t complete = recorded - selection_statistic(selection, STAT_UNWINDS_PARTIAL);
    uint64_t missed = selection_statistic(selection, STAT_SAMPLES_TOTAL) - recorded;
    if (summary->finding_count || summary->has_sections) fputc('\n', report->screen.out);
    if (recorded) {
        char *line = text_format("%s of stacks complete",
                                 units_share((int64_t)complete, (int64_t)recorded).text);
        uint64_t scanned = selection_statistic(selection, STAT_UNWINDS_SCANNED);
        if (scanned)
            text_append(&line, " | %s needed a stack scan",
                        units_share((int64_t)scanned, (int64_t)recorded).text);
        if (missed)
            text_append(&line, " | %s events not recorded", units_count((int64_t)missed).text);
        else if (!(report->screen.marks_shown & METRIC_INCOMPLETE))
            text_append(&line, " | nothing dropped");
        screen_wrap(&report->screen, STYLE_BOLD, "QUALITY", LABEL_WIDTH, line);
        free(line);
    }
    explain_anomalies(report);
    FEATURES_EACH(part, quality) part->run(report, summary);
    const struct metric *lead = selection_lead_metric(selection, NULL);
    if (lead && lead->additive && (summary->finding_count || !summary->all_clear))
        print_hints(report, lead);
    summary_notices(report, MAX_NOTICES);
}
