/* text.c: the view of resident memory, and the default report's line when it far exceeds the heap.
 */
#include "base/text.h"
#include "features/resident/explanation.h"
#include "features/resident/feature.h"
#include "model/command_line.h"

enum { NOTABLE_EXCESS = 32 << 20, SITE_ROWS = 5, MOMENTS = 2 };

struct breakdown {
    struct table table;
    const struct resident_split *splits[MOMENTS];
};

/* A detail is a part of the row above it, and is known only at the end. */
static void add_row(struct breakdown *breakdown, int64_t at_peak, int64_t at_end, bool is_detail,
                    const char *label) {
    const int64_t values[MOMENTS] = {at_peak, at_end};
    for (size_t i = 0; i < MOMENTS; i++) {
        const struct resident_split *split = breakdown->splits[i];
        if (!split->known) continue;
        bool is_blank = is_detail && i == 0;
        bool is_estimate = split->estimated && values[i] != split->total;
        char *figure = text_format("%s%s", is_estimate ? "~" : "", units_bytes(values[i]).text);
        table_cell(&breakdown->table, is_blank ? "" : figure);
        table_cell(&breakdown->table, is_blank ? "" : units_share(values[i], split->total).text);
        free(figure);
    }
    table_label(&breakdown->table, "%s%s", is_detail ? "  " : "", label);
}

static void print_breakdown(struct report *report, const struct explanation *explanation) {
    const struct resident_split *peak = &explanation->resident.peak;
    const struct resident_split *end = &explanation->resident.end;
    struct breakdown breakdown = {.splits = {peak, end}};
    table_cell(&breakdown.table, "at the peak");
    table_cell(&breakdown.table, "share");
    if (end->known) {
        table_cell(&breakdown.table, explanation->end_name);
        table_cell(&breakdown.table, "share");
    }
    table_label(&breakdown.table, "part");
    for (size_t i = 0; i < RESIDENT_PARTS; i++) {
        add_row(&breakdown, peak->parts[i], end->parts[i], false, resident_parts[i].label);
        if (i != RESIDENT_ALLOCATOR) continue;
        VEC_EACH(detail, explanation->details)
            add_row(&breakdown, 0, detail->bytes, true, detail->label);
    }
    add_row(&breakdown, peak->remainder, end->remainder, false, RESIDENT_REMAINDER);
    add_row(&breakdown, peak->total, end->total, false, "resident, by the kernel's count");
    table_print(&breakdown.table, &report->screen);
}

static void print_title(struct report *report, const struct explanation *explanation) {
    const struct resident_split *peak = &explanation->resident.peak;
    char *title = text_format("Resident memory: %s at the peak", units_bytes(peak->total).text);
    if (peak->time_ns) text_append(&title, " (%s)", units_duration(peak->time_ns).text);
    if (explanation->processes > 1)
        text_append(&title, ", summed over %zu processes", explanation->processes);
    report_title(report, title);
    const char *unfollowed = *report->selection->heap                        ? RESIDENT_ALL_HEAPS
                             : selection_splits_processes(report->selection) ? RESIDENT_BY_PROCESS
                                                                             : NULL;
    if (unfollowed) screen_wrap(&report->screen, STYLE_YELLOW, "", 0, unfollowed);
    if (explanation->kills) screen_wrap(&report->screen, STYLE_YELLOW, "", 0, explanation->kills);
}

bool resident_view(struct report *report, struct error *err) {
    struct explanation explanation = resident_explain(report);
    if (!explanation.resident.peak.known)
        return error_set(err, "this profile has no resident sizes yet; record them with cairn run "
                              "-e MEMCENTRIC");
    print_title(report, &explanation);
    print_breakdown(report, &explanation);
    VEC_EACH(listing, explanation.listings) {
        summary_heading(report, listing->heading);
        sites_list(report, sites_new(report, listing->metric, false), SITE_ROWS);
    }
    fputc('\n', report->screen.out);
    VEC_EACH(text, explanation.remarks) screen_wrap(&report->screen, STYLE_PLAIN, "-", 2, *text);
    explanation_free(&explanation);
    return true;
}

/* What is resident beyond the live heap, if that is far more than the heap. */
static int64_t excess_of(const struct resident_split *split) {
    int64_t heap = split->parts[RESIDENT_LIVE_HEAP];
    int64_t excess = split->total - heap - split->parts[RESIDENT_CAIRN];
    return split->known && excess >= NOTABLE_EXCESS && excess > heap ? excess : 0;
}

static char *excess_in_words(const struct resident_split *split, const char *when) {
    char *text = text_format("%s %s", units_bytes(split->total).text, when);
    text_append(&text, ", but live heap blocks were %s%s", split->estimated ? "about " : "",
                units_bytes(split->parts[RESIDENT_LIVE_HEAP]).text);
    const char *separator = ": ";
    for (size_t i = RESIDENT_ALLOCATOR; i < RESIDENT_PARTS; i++) {
        if (split->parts[i] < split->total / 10) continue;
        text_append(&text, "%s%s %s", separator, resident_parts[i].label,
                    units_bytes(split->parts[i]).text);
        separator = ", ";
    }
    return text;
}

void resident_section(struct report *report, struct summary *summary) {
    (void)summary;
    const struct profile *profile = report->profile;
    if (*report->selection->heap || !report_metric(report, "peak_bytes")) return;
    /* By process: a sum would count every one's share of the libraries. */
    struct resident_split worst = {0};
    const char *when = NULL;
    SELECTION_EACH_PROCESS(process, report->selection) {
        struct resident one = resident_of(profile, process);
        bool at_end = excess_of(&one.end) >= excess_of(&one.peak) / 2 && excess_of(&one.end);
        if (excess_of(at_end ? &one.end : &one.peak) <= excess_of(&worst)) continue;
        worst = at_end ? one.end : one.peak;
        when = !at_end                        ? "at the peak"
               : worst.flags & RESIDENT_FINAL ? "at the end"
                                              : "when last seen";
    }
    if (!when) return;
    char *text = excess_in_words(&worst, when);
    char *command = selection_command(report->selection, "--view resident");
    text_append(&text, ". See %s", command);
    free(command);
    fputc('\n', report->screen.out);
    screen_wrap(&report->screen, STYLE_BOLD, "RESIDENT", 10, text);
    free(text);
}
