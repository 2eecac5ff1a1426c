/* text.c: the view of resident memory, and the default report's line when it far exceeds the heap.
 */
#include "base/text.h"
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

static void add_detail(struct breakdown *breakdown, uint64_t bytes, const char *label) {
    if (bytes && bytes <= (uint64_t)breakdown->splits[1]->total)
        add_row(breakdown, 0, (int64_t)bytes, true, label);
}

static void add_free_memory(struct breakdown *breakdown, const struct resident_split *end) {
    if (!(end->flags & RESIDENT_SWEPT)) return;
    const struct free_memory *free = &end->free;
    bool can_trim = end->flags & RESIDENT_CAN_TRIM;
    add_detail(breakdown, free->pinned_trimmable, "free, pinned; malloc_trim would return it");
    add_detail(breakdown, free->pinned - free->pinned_trimmable,
               can_trim ? "free, pinned; malloc_trim could not return it"
                        : "free, pinned: it shares pages with live blocks");
    add_detail(breakdown, free->loose_trimmable, "free, not pinned; malloc_trim would return it");
    add_detail(breakdown, free->loose - free->loose_trimmable,
               can_trim ? "free, at the top of threads' heaps; malloc_trim leaves it"
                        : "whole pages that it caches, or uses for itself");
    add_detail(breakdown, (uint64_t)end->parts[RESIDENT_ALLOCATOR] - free->pinned - free->loose,
               "headers and padding");
}

static void print_breakdown(struct report *report, const struct resident *resident) {
    const struct resident_split *peak = &resident->peak;
    const struct resident_split *end = &resident->end;
    struct breakdown breakdown = {.splits = {peak, end}};
    table_cell(&breakdown.table, "at the peak");
    table_cell(&breakdown.table, "share");
    if (end->known) {
        table_cell(&breakdown.table, end->flags & RESIDENT_FINAL ? "at the end" : "last seen");
        table_cell(&breakdown.table, "share");
    }
    table_label(&breakdown.table, "part");
    for (size_t i = 0; i < RESIDENT_PARTS; i++) {
        add_row(&breakdown, peak->parts[i], end->parts[i], false, resident_parts[i].label);
        if (i == RESIDENT_ALLOCATOR) add_free_memory(&breakdown, end);
    }
    add_row(&breakdown, peak->remainder, end->remainder, false, "not explained");
    add_row(&breakdown, peak->total, end->total, false, "resident, by the kernel's count");
    table_print(&breakdown.table, &report->screen);
}

static void print_sites(struct report *report, const char *name, const char *heading) {
    const struct metric *metric = report_metric(report, name);
    if (!metric || !sums_total(report->selection, metric)) return;
    summary_heading(report, heading);
    sites_list(report, sites_new(report, metric, false), SITE_ROWS);
}

static void remark(struct report *report, const char *text) {
    screen_wrap(&report->screen, STYLE_PLAIN, "-", 2, text);
}

static void print_remarks(struct report *report, const struct resident *resident, size_t count) {
    bool watched = selection_metric(report->selection, "pinned_bytes") != NULL;
    fputc('\n', report->screen.out);
    if (count > 1)
        remark(report, "These are sums over processes: their peaks may not have coincided, and a "
                       "page that they share counts once for each. --process picks one.");
    if (!resident->end.known)
        remark(report, "Nothing was measured at the end: the process was killed, is still running, "
                       "or was too small and brief for a default run to spend time on.");
    if (resident->end.flags & RESIDENT_OUTSIDE)
        remark(report,
               "~ The process was killed or is still running. It was last seen from outside, "
               "where a heap block is hard to tell from a mapping.");
    if (resident->peak.seen < resident->peak.total - resident->peak.total / 50) {
        char *text = text_format("The peak was split at %s. What came after that is not explained.",
                                 units_bytes(resident->peak.seen).text);
        remark(report, text);
        free(text);
    }
    if (resident->peak.estimated &&
        !(resident->peak.flags & (RESIDENT_HEAP_GUESS | RESIDENT_UNKNOWN_LIBC)))
        remark(report, "~ The peak's split is an estimate, from the heap's own peak and from what "
                       "was measured later.");
    if ((resident->end.flags | resident->peak.flags) & RESIDENT_HEAP_GUESS)
        remark(report, "~ Not every heap block was recorded, so some of the heap may show as other "
                       "parts, and pinned memory is unknown.");
    if ((resident->end.flags | resident->peak.flags) & RESIDENT_UNKNOWN_LIBC)
        remark(report,
               "~ The C library's records of its threads or heaps could not be read, or are "
               "not as cairn knows them. Stacks and free heap memory may be among what is "
               "not explained.");
    if (!watched)
        remark(report, "cairn run -e MEMCENTRIC measures the peak, and names the call paths that "
                       "made the mappings and that pin the free memory.");
}

bool resident_view(struct report *report, struct error *err) {
    size_t count = 0;
    struct resident resident = resident_sum(report->selection, &count);
    if (!resident.peak.known)
        return error_set(err, "this profile has no resident sizes yet; record them with cairn run "
                              "-e MEMCENTRIC");
    char *title =
        text_format("Resident memory: %s at the peak", units_bytes(resident.peak.total).text);
    if (resident.peak.time_ns)
        text_append(&title, " (%s)", units_duration(resident.peak.time_ns).text);
    if (count > 1) text_append(&title, ", summed over %zu processes", count);
    screen_wrap(&report->screen, STYLE_BOLD, "", 0, title);
    free(title);
    print_breakdown(report, &resident);
    print_sites(report, "pinned_bytes", "Live blocks that keep free memory resident");
    bool were_larger =
        resident.peak.parts[RESIDENT_MAPPINGS] / 10 * 9 > resident.end.parts[RESIDENT_MAPPINGS];
    if (were_larger) print_sites(report, "mapped_resident_peak_bytes", "Mappings, at the peak");
    print_sites(report, "mapped_resident_bytes", "Mappings, at the end");
    print_remarks(report, &resident, count);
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
