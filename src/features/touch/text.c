/* text.c: who first touched each allocation path's memory. */
#include "base/text.h"
#include "features/resident/resident.h"
#include "features/touch/feature.h"
#include "model/command_line.h"
#include "report/outcome.h"

enum { DETAILED = 6, LISTED = 8, PLACES = 3, THREADS = 8, PICTURES = 2 };

struct drawing {
    struct report *report;
    const struct touches *touches;
    struct path_labels origins;
    struct ending *endings;
    bool has_pictures;
};

static struct figure touched(const struct drawing *drawing, uint64_t bytes) {
    return screen_figure(&drawing->report->screen, &(struct metric){.unit = UNIT_BYTES},
                         (int64_t)bytes, drawing->touches->marks);
}

static void print_heading(const struct drawing *drawing, const struct touch_origin *origin) {
    struct report *report = drawing->report;
    char *line = touch_object_words(origin);
    line = reconcat(line, units_bytes((int64_t)origin->bytes).text, " ", line, NULL);
    const struct process *process = &report->profile->processes.items[origin->process];
    if (report->profile->processes.count > 1)
        text_append(&line, " of %s %u", process->program, process->record.pid);
    if (process_is_cut_short(process, drawing->endings[origin->process])) {
        char *ending = process_ending(process, drawing->endings[origin->process]);
        text_append(&line, " (%s)", ending);
        free(ending);
    }
    char *chain = path_labels_chain(&drawing->origins, origin->path);
    text_append(&line, ": %s", chain);
    fputc('\n', report->screen.out);
    screen_wrap(&report->screen, STYLE_BOLD, "", 0, line);
    free(chain);
    free(line);
}

static void add_list_cell(struct table *table, char *list) {
    table_cell(table, list);
    free(list);
}

static void add_byte_cells(const struct drawing *drawing, struct table *table,
                           const struct touch_origin *origin, uint64_t bytes) {
    char padded[sizeof(struct figure) + 16];
    snprintf(padded, sizeof padded, "%10s", touched(drawing, bytes).text);
    table_cell(table, padded);
    table_cell(table, units_share((int64_t)bytes, (int64_t)origin->touched_bytes).text);
}

static uint64_t bytes_from(const struct touch_sums *sums, size_t first) {
    uint64_t bytes = 0;
    for (size_t i = first; i < sums->count; i++) bytes += sums->items[i].bytes;
    return bytes;
}

static void print_places(const struct drawing *drawing, const struct touch_origin *origin) {
    struct report *report = drawing->report;
    struct touch_sums places =
        touch_sums(report->profile, origin, TOUCH_BY_PLACE, report_library_folding(report)->sites);
    struct table table = TABLE_OF("touched", "share", "threads", "by");
    size_t limit = report->limit ? report->limit : PLACES;
    struct path_labels labels = touch_labels(report);
    for (size_t i = 0; i < places.count && i < limit; i++) {
        path_labels_add(&labels, places.items[i].path);
        add_byte_cells(drawing, &table, origin, places.items[i].bytes);
        table_cell(&table, units_exact((int64_t)places.items[i].threads.count).text);
        char *chain = path_labels_chain(&labels, places.items[i].path);
        table_label(&table, "%s", chain);
        free(chain);
    }
    if (places.count > limit) {
        add_byte_cells(drawing, &table, origin, bytes_from(&places, limit));
        table_label(&table, "other places (%zu)", places.count - limit);
    }
    table_print(&table, &report->screen);
    path_labels_free(&labels);
    touch_sums_free(&places);
}

static void add_thread_row(const struct drawing *drawing, struct table *table,
                           const struct touch_origin *origin, const struct touch_sum *sum) {
    const struct profile *profile = drawing->report->profile;
    const struct thread *thread = &profile->threads.items[sum->key];
    add_byte_cells(drawing, table, origin, sum->bytes);
    add_list_cell(table, touch_node_list(sum));
    add_list_cell(table, touch_cpu_list(sum));
    table_cell(table, units_bytes((int64_t)sum->lowest_offset).text);
    table_cell(table, units_bytes((int64_t)sum->highest_offset).text);
    char symbol = touch_thread_symbol(profile, sum->key);
    if (thread->record.flags & THREAD_GROUP)
        table_label(table, "%c: %u later threads", symbol, thread->record.members);
    else
        table_label(table, "%c: %u %s%s", symbol, thread->record.tid, thread->name,
                    thread->record.flags & THREAD_MAIN ? " (main)" : "");
}

static void print_threads(const struct drawing *drawing, const struct touch_origin *origin) {
    struct report *report = drawing->report;
    if (origin_thread_count(report->profile, origin) < 2 && !drawing->touches->shows_nodes) return;
    struct touch_sums threads = touch_sums(report->profile, origin, TOUCH_BY_THREAD, NULL);
    struct table table = TABLE_OF("touched", "share", "nodes", "CPUs", "from", "to", "thread");
    size_t limit = report->limit ? report->limit : THREADS;
    for (size_t i = 0; i < threads.count && i < limit; i++)
        add_thread_row(drawing, &table, origin, &threads.items[i]);
    if (threads.count > limit) {
        add_byte_cells(drawing, &table, origin, bytes_from(&threads, limit));
        table_label(&table, "other threads (%zu)", threads.count - limit);
    }
    table_print(&table, &report->screen);
    touch_sums_free(&threads);
}

static void print_origin(struct drawing *drawing, const struct touch_origin *origin) {
    struct report *report = drawing->report;
    print_heading(drawing, origin);
    char *words = touch_who_words(report, drawing->touches, origin);
    char *residency = touch_residency_words(&report->screen, drawing->touches, origin);
    if (residency) text_append(&words, "%s%s", words ? " " : "", residency);
    if (words) screen_wrap(&report->screen, STYLE_PLAIN, "", 4, words);
    free(residency);
    free(words);
    for (size_t i = 0; i < origin->pictures.count && i < PICTURES; i++)
        touch_draw(report, &origin->pictures.items[i], drawing->touches->shows_nodes);
    drawing->has_pictures |= origin->pictures.count > 0;
    if (!origin->faults) return;
    print_places(drawing, origin);
    print_threads(drawing, origin);
}

/* `rest` holds origins and their touched bytes. Those that one place answers for share a row. */
static void print_rest(const struct drawing *drawing, const struct ranking *rest,
                       bool follows_others) {
    struct report *report = drawing->report;
    const uint32_t *sites = report_library_folding(report)->sites;
    struct ranking rows = {0};
    struct idmap places = {0};
    int64_t left = 0;
    VEC_EACH(item, *rest) {
        uint32_t path = drawing->touches->origins.items[item->row].path;
        uint32_t frame = touch_place(report->profile, sites, path);
        uint32_t place = idmap_add(&places, frame, rows.count);
        if (place >= rows.count) place = VEC_PUSH(rows, (struct ranked){path, 0});
        rows.items[place].value += item->value;
        left += item->value;
    }
    idmap_free(&places);
    if (!rows.count) return;
    ranking_sort(&rows);
    summary_heading(report, follows_others ? "Other first touches" : "First touches");
    struct table table = TABLE_OF("touched", "object, or where it was made");
    size_t limit = report->limit ? report->limit : LISTED;
    struct path_labels labels = touch_labels(report);
    for (size_t i = 0; i < rows.count && i < limit; i++) {
        path_labels_add(&labels, rows.items[i].row);
        char *chain = path_labels_chain(&labels, rows.items[i].row);
        table_cell(&table, touched(drawing, (uint64_t)rows.items[i].value).text);
        table_label(&table, "%s", chain);
        left -= rows.items[i].value;
        free(chain);
    }
    if (rows.count > limit) {
        table_cell(&table, touched(drawing, (uint64_t)left).text);
        table_label(&table, "others (%zu); see --limit", rows.count - limit);
    }
    table_print(&table, &report->screen);
    path_labels_free(&labels);
    VEC_FREE(rows);
}

static void print_introduction(const struct drawing *drawing) {
    const struct touches *touches = drawing->touches;
    uint64_t bytes = 0;
    VEC_EACH(origin, touches->origins) bytes += origin->touched_bytes;
    char *line = touches->watched
                     ? text_format("First touches of %s%s", touched(drawing, bytes).text,
                                   touch_node_words(touches))
                     : xstrdup("Page faults could not be watched: this is what residency tells");
    report_title(drawing->report, line);
    if (touches->marks & ~METRIC_ESTIMATED ||
        (touches->has_unknown_node && !touches->has_known_node))
        summary_notices(drawing->report, LISTED);
}

bool touch_view(struct report *report, struct error *err) {
    if (report->profile->process_groups.count && report_metric(report, "page_faults"))
        return error_set(err, "a merged file keeps no maps of pages; read the run's directory, or "
                              "use --metric page_faults");
    struct touches touches = touches_collect(report->selection);
    if (!touches.recorded)
        return error_set(err, "this profile has no first touches; record them with cairn run -e "
                              "MEMCENTRIC");
    struct drawing drawing = {report, &touches, touch_labels(report),
                              endings_by_process(report->selection), false};
    print_introduction(&drawing);
    size_t limit = report->limit ? report->limit : DETAILED;
    VEC_EACH(origin, touches.origins)
        if (origin->bytes && drawing.origins.list.count < limit)
            path_labels_add(&drawing.origins, origin->path);
    size_t detailed = 0;
    struct ranking rest = {0};
    VEC_EACH(origin, touches.origins) {
        if (origin->bytes && detailed < limit) {
            print_origin(&drawing, origin);
            detailed++;
        } else if (origin->faults) {
            VEC_PUSH(rest, (struct ranked){(uint32_t)(origin - touches.origins.items),
                                           (int64_t)origin->touched_bytes});
        }
    }
    print_rest(&drawing, &rest, detailed > 0);
    if (drawing.has_pictures) {
        fputc('\n', report->screen.out);
        screen_wrap(&report->screen, STYLE_DIM, "", 0,
                    "In a picture, a digit or letter is the thread or node of the first touch; * "
                    "is several, . is untouched, and - is resident with no touch seen.");
    }
    VEC_FREE(rest);
    free(drawing.endings);
    path_labels_free(&drawing.origins);
    touches_free(&touches);
    return true;
}

void touch_totals(struct report *report, struct summary *summary) {
    const struct metric *faults = selection_metric(report->selection, "page_faults");
    const struct metric *touched = report_metric(report, "touched_bytes");
    if (faults) summary_covers(summary, faults->event);
    if (touched)
        text_append(summary_clause(&summary->totals), "first touched %s",
                    summary_total(report, touched).text);
}

void touch_section(struct report *report, struct summary *summary) {
    (void)summary;
    if (!selection_metric(report->selection, "page_faults")) return;
    bool has_pages = touches_are_recorded(report->selection);
    bool has_resident = resident_sum(report->selection, NULL).peak.known;
    if (!has_pages && !has_resident) return;
    fputc('\n', report->screen.out);
    char *text =
        selection_command(report->selection, has_pages ? "--view touch" : "--view resident");
    text_append(&text, " shows %s",
                has_pages ? "each large allocation's pages" : "where the resident memory went");
    if (has_pages && has_resident)
        text_append(&text, ", and --view resident where the resident memory went");
    screen_wrap(&report->screen, STYLE_BOLD, "MEMCENTRIC", 12, text);
    free(text);
}
