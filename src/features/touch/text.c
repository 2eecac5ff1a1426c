/* text.c: who first touched each allocation path's memory. */
#include "base/text.h"
#include "features/resident/resident.h"
#include "features/touch/feature.h"
#include "model/command_line.h"

enum { DETAILED = 6, LISTED = 8, PLACES = 3, THREADS = 8, PICTURES = 2, CALLERS = 3 };

struct drawing {
    struct report *report;
    const struct touches *touches;
    bool shows_nodes, has_pictures;
};

/* "fill grid.c:71 < setup < main". Library frames are folded as in allocations: a page that memset
 * touched is its caller's. */
static char *touch_chain(struct report *report, uint32_t path) {
    const struct profile *profile = report->profile;
    const struct folding *folding = report_library_folding(report);
    if (!path) return xstrdup(FRAME_NAME_EMPTY);
    path = folding->sites[path];
    char *chain = frame_label(profile, path_frame_id(profile, path));
    uint32_t last = path_frame(profile, path)->function;
    for (size_t shown = 0; shown < CALLERS && (path = path_parent(profile, path));) {
        uint32_t function = path_frame(profile, path)->function;
        if (function == last || path_function(profile, path)->unnamed ||
            folding->roles[path_frame_id(profile, path)] == ROLE_LIBRARY)
            continue;
        char *name = function_label(profile, last = function);
        text_append(&chain, " < %s", name);
        free(name);
        shown++;
    }
    return chain;
}

struct figure touch_how_much(uint64_t part, uint64_t whole) {
    struct figure words = {"all of"};
    /* An object's first and last pages can be a neighbour's doing. */
    if (part < whole - whole / 200)
        snprintf(words.text, sizeof words.text, "%.30s of",
                 units_share((int64_t)part, (int64_t)whole).text);
    return words;
}

static struct figure touched(const struct drawing *drawing, uint64_t bytes) {
    return screen_figure(&drawing->report->screen, &(struct metric){.unit = UNIT_BYTES},
                         (int64_t)bytes, drawing->touches->marks);
}

/* 0-3,8 */
static char *number_list(const uint32_t *numbers, size_t count) {
    char *text = NULL;
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1) last++;
        text_append(&text, "%s%u", first ? "," : "", numbers[first]);
        if (last > first) text_append(&text, "-%u", numbers[last]);
    }
    return text;
}

static char *size_in_words(const struct touch_origin *origin) {
    static const char *const nouns[OBJECT_KINDS] = {
        [OBJECT_HEAP] = "large block", [OBJECT_MAPPING] = "mapping"};
    char *text = xstrdup(units_bytes((int64_t)origin->bytes).text);
    if (nouns[origin->kind])
        text_append(&text, " in %s %s%s", units_exact((int64_t)origin->count).text,
                    nouns[origin->kind], units_plural((int64_t)origin->count));
    else
        text_append(&text, " of static data");
    return text;
}

static void print_heading(const struct drawing *drawing, const struct touch_origin *origin) {
    struct report *report = drawing->report;
    char *line = size_in_words(origin);
    char *chain = touch_chain(report, origin->path);
    const struct process *process = &report->profile->processes.items[origin->process];
    if (report->profile->processes.count > 1)
        text_append(&line, " of %s %u", process->program, process->record.pid);
    text_append(&line, ": %s", chain);
    char *fitted = chain_fit(line, report->screen.width);
    fputc('\n', report->screen.out);
    screen_put(&report->screen, STYLE_BOLD, "%s\n", fitted);
    free(fitted);
    free(chain);
    free(line);
}

static void say_who(const struct drawing *drawing, const struct touch_origin *origin,
                    char **words) {
    const struct profile *profile = drawing->report->profile;
    const uint32_t *sites = report_library_folding(drawing->report)->sites;
    struct touch_sums threads = touch_sums(profile, origin, TOUCH_BY_THREAD, sites);
    struct touch_sums places = touch_sums(profile, origin, TOUCH_BY_PLACE, sites);
    struct touch_sums nodes = touch_sums(profile, origin, TOUCH_BY_NODE, sites);
    uint64_t all_threads = origin_thread_count(profile, origin);
    if (origin_lone_toucher(profile, origin) != TOUCH_NO_THREAD)
        text_append(words, "One thread of %s first touched %s it",
                    units_exact((int64_t)all_threads).text,
                    touch_how_much(threads.items[0].bytes, origin->bytes).text);
    else if (all_threads > 1)
        text_append(words, "%zu of %s threads first touched %s it", threads.count,
                    units_exact((int64_t)all_threads).text,
                    touch_how_much(origin->watched_bytes, origin->bytes).text);
    else
        text_append(words, "The program first touched %s it",
                    touch_how_much(origin->watched_bytes, origin->bytes).text);
    char *place = frame_label(profile, places.items[0].key);
    uint64_t main_part = places.items[0].bytes;
    text_append(words, ", %sin %s",
                main_part >= origin->touched_bytes - origin->touched_bytes / 200 ? ""
                : main_part > origin->touched_bytes / 2                          ? "mostly "
                                                                                 : "partly ",
                place);
    for (size_t i = 0; drawing->shows_nodes && i < nodes.count; i++) {
        text_append(
            words, "%s %s on ", i ? "," : ", which put",
            units_share((int64_t)nodes.items[i].bytes, (int64_t)origin->touched_bytes).text);
        if (nodes.items[i].key == NUMA_NODE_UNKNOWN)
            text_append(words, "an unknown node");
        else
            text_append(words, "node %u", nodes.items[i].key);
    }
    text_append(words, ". ");
    free(place);
    touch_sums_free(&threads);
    touch_sums_free(&places);
    touch_sums_free(&nodes);
}

static void say_residency(const struct drawing *drawing, const struct touch_origin *origin,
                          char **words) {
    uint64_t notable = origin->bytes / 50 + 1;
    uint64_t resident = origin_resident(origin);
    uint64_t explained = origin->inherited_bytes + origin->watched_bytes;
    if (origin->untouched_bytes >= notable)
        text_append(words, "%s (%s) was never touched. ",
                    units_bytes((int64_t)origin->untouched_bytes).text,
                    units_share((int64_t)origin->untouched_bytes, (int64_t)origin->bytes).text);
    if (origin->inherited_bytes >= notable)
        text_append(words, "%s was resident from the start: reused, or filled as it was made. ",
                    units_bytes((int64_t)origin->inherited_bytes).text);
    if (resident >= explained + notable && !drawing->touches->marks)
        text_append(words, "%s became resident with no touch by the program, as in a read(). ",
                    units_bytes((int64_t)(resident - explained)).text);
    else if (resident >= explained + notable && !origin->faults)
        text_append(words, "%s became resident. ",
                    units_bytes((int64_t)(resident - explained)).text);
}

static void add_list_cell(struct table *table, const uint32_t *numbers, size_t count) {
    char *list = number_list(numbers, count);
    table_cell(table, list);
    free(list);
}

/* The unknown node sorts last. */
static void add_nodes_cell(struct table *table, const uint32_t *nodes, size_t count) {
    bool has_unknown = count && nodes[count - 1] == NUMA_NODE_UNKNOWN;
    char *list = count > has_unknown ? number_list(nodes, count - has_unknown) : xstrdup("");
    if (has_unknown) text_append(&list, count > 1 ? ",?" : "?");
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
    for (size_t i = 0; i < places.count && i < limit; i++) {
        add_byte_cells(drawing, &table, origin, places.items[i].bytes);
        table_cell(&table, units_exact((int64_t)places.items[i].threads.count).text);
        char *chain = touch_chain(report, places.items[i].path);
        table_label(&table, "%s", chain);
        free(chain);
    }
    if (places.count > limit) {
        add_byte_cells(drawing, &table, origin, bytes_from(&places, limit));
        table_label(&table, "other places (%zu)", places.count - limit);
    }
    table_print(&table, &report->screen);
    touch_sums_free(&places);
}

static void add_thread_row(const struct drawing *drawing, struct table *table,
                           const struct touch_origin *origin, const struct touch_sum *sum) {
    const struct profile *profile = drawing->report->profile;
    const struct thread *thread = &profile->threads.items[sum->key];
    add_byte_cells(drawing, table, origin, sum->bytes);
    add_nodes_cell(table, sum->nodes.items, sum->nodes.count);
    add_list_cell(table, sum->cpus.items, sum->cpus.count);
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
    if (origin_thread_count(report->profile, origin) < 2 && !drawing->shows_nodes) return;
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
    char *words = NULL;
    if (origin->faults) say_who(drawing, origin, &words);
    say_residency(drawing, origin, &words);
    if (words) {
        words[strlen(words) - 1] = '\0';
        screen_wrap(&report->screen, STYLE_PLAIN, "", 4, words);
    }
    free(words);
    for (size_t i = 0; i < origin->pictures.count && i < PICTURES; i++)
        touch_draw(report, &origin->pictures.items[i], drawing->shows_nodes);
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
        uint32_t frame = path_frame_id(report->profile, sites[path]);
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
    for (size_t i = 0; i < rows.count && i < limit; i++) {
        char *chain = touch_chain(report, rows.items[i].row);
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
    VEC_FREE(rows);
}

static void print_introduction(struct drawing *drawing) {
    struct report *report = drawing->report;
    uint64_t bytes = 0;
    bool has_known_node = false;
    bool has_unknown_node = false;
    VEC_EACH(origin, drawing->touches->origins) {
        bytes += origin->touched_bytes;
        VEC_EACH(touch, origin->touches) {
            has_unknown_node |= touch->numa_node == NUMA_NODE_UNKNOWN;
            has_known_node |= touch->numa_node != NUMA_NODE_UNKNOWN;
            drawing->shows_nodes |= touch->numa_node != 0;
        }
    }
    drawing->shows_nodes &= has_known_node;
    const char *where = has_unknown_node ? ", on unknown NUMA nodes" : ", all on NUMA node 0";
    char *line = drawing->touches->watched
                     ? text_format("First touches of %s%s", touched(drawing, bytes).text,
                                   drawing->shows_nodes ? "" : where)
                     : xstrdup("Page faults could not be watched: this is what residency tells");
    report_title(report, line);
    if (drawing->touches->marks & ~METRIC_ESTIMATED || (has_unknown_node && !has_known_node))
        summary_notices(report, LISTED);
}

bool touch_view(struct report *report, struct error *err) {
    if (report->profile->process_groups.count && report_metric(report, "page_faults"))
        return error_set(err, "a merged file keeps no maps of pages; read the run's directory, or "
                              "use --metric page_faults");
    struct touches touches = touches_collect(report->selection);
    if (!touches.recorded)
        return error_set(err, "this profile has no first touches; record them with cairn run -e "
                              "MEMCENTRIC");
    struct drawing drawing = {.report = report, .touches = &touches};
    print_introduction(&drawing);
    size_t detailed = 0;
    struct ranking rest = {0};
    VEC_EACH(origin, touches.origins) {
        if (origin->bytes && detailed < (report->limit ? report->limit : DETAILED)) {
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
