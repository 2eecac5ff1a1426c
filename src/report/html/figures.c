/* figures.c: the stored metrics by call path, thread and block size, and the formulas over them, so
 * that the page can filter and add up as model/sums.c does. */
#include "base/bytes.h"
#include "model/margin.h"
#include "model/process_groups.h"
#include "report/html/page.h"

enum { MIN_NODES = 2000, MAX_ROWS = 600000 };

/* A row's thread and its tag, which is 0 or a size class plus 1, share one word. */
enum { TAG_BITS = 6 };
_Static_assert(SIZE_CLASSES < 1 << TAG_BITS, "a size class must fit a tag");

struct cell {
    uint64_t key; /* the page's node, the thread and the tag */
    uint32_t metric;
    uint64_t word;
};

struct cells {
    struct cell *items;
    size_t count, capacity;
};

static bool is_selected(const struct selection *selection, const struct site *site) {
    return selection->threads[site->thread] && (!selection->paths || selection->paths[site->path]);
}

/* With a named heap chosen, the page has that one alone. */
static bool is_shown(const struct selection *selection, const struct metric *metric) {
    return !metric->hidden && (!*selection->heap || metric->heap == selection->heap);
}

static uint32_t frame_of_node(struct page *page, uint32_t node, void *context) {
    struct report *report = context;
    return page_frame(page, report, path_frame_id(report->profile, node));
}

/* In a large job each path has many rows, and fewer paths fit. */
static size_t nodes_that_fit(const struct page *page, const struct selection *selection) {
    size_t rows = 0;
    VEC_EACH(group, selection->profile->groups)
        VEC_EACH(site, group->sites)
            rows += is_selected(selection, site) &&
                    (group->is_shared || !selection->profile->process_groups.count);
    size_t most = page_max_nodes(page);
    if (page->options->max_nodes || rows <= MAX_ROWS) return most;
    size_t fitting = selection->profile->paths.nodes.count * MAX_ROWS / rows;
    return fitting < MIN_NODES ? MIN_NODES : fitting < most ? fitting : most;
}

static void add_tree(struct page *page, struct report *report) {
    const struct profile *profile = report->profile;
    size_t count = profile->paths.nodes.count;
    struct page_tree source = {&profile->paths, xcalloc(count, sizeof(float)), xcalloc(count, 1),
                               frame_of_node, report};
    VEC_EACH(metric, profile->metrics) {
        if (!is_shown(report->selection, metric)) continue;
        const struct metric *column = metric;
        struct sums *own = sums_gather(report->selection, &column, 1, BY_PATH);
        page_weigh(&source, own);
        sums_free(own);
    }
    /* A merged process's own totals are on a stand-in path, which only a filter brings out. */
    VEC_EACH(group, profile->groups)
        if (!group->is_shared && profile->processes.items[group->process].process_group &&
            group->sites.count)
            source.shares[group->sites.items[0].path] = 1;
    const uint32_t *sized = report_library_folding(report)->sites;
    const uint32_t *other = report_folding(report, &(struct metric){.sized = false})->sites;
    for (uint32_t path = 1; path < count; path++)
        source.folds[path] =
            (sized[path] != path ? FOLDS_SIZED : 0) | (other[path] != path ? FOLDS_OTHER : 0);
    page_write_tree(page, &source, nodes_that_fit(page, report->selection));
    free(source.shares);
    free(source.folds);
}

static void collect_column(struct cells *cells, const struct page *page,
                           const struct selection *selection, const struct group *group,
                           const struct column *column) {
    const struct profile *profile = selection->profile;
    uint32_t group_thread =
        (uint32_t)profile->threads.count + profile->processes.items[group->process].process_group;
    for (size_t i = 0; i < group->sites.count; i++) {
        const struct site *site = &group->sites.items[i];
        if (!column->words[i] || !is_selected(selection, site)) continue;
        uint32_t tag = 0;
        if (group->record.tag_kind == TAG_SIZE_CLASS)
            tag = site->tag < SIZE_CLASSES ? site->tag + 1 : SIZE_CLASSES;
        uint32_t thread = group->is_shared ? group_thread : site->thread;
        uint64_t key = idmap_pair(page->nodes[site->path], thread << TAG_BITS | tag);
        VEC_PUSH(*cells, (struct cell){key, column->metric, column->words[i]});
    }
}

static int by_row(const void *left, const void *right) {
    const struct cell *a = left;
    const struct cell *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return ORDER(a->metric, b->metric);
}

/* One cell for each row and stored metric, in order. */
static struct cells collect_cells(const struct page *page, const struct selection *selection,
                                  const bool *needed) {
    struct cells cells = {0};
    bool *whole = process_groups_whole(selection);
    VEC_EACH(group, selection->profile->groups) {
        if (group->is_shared &&
            !whole[selection->profile->processes.items[group->process].process_group])
            continue;
        for (size_t c = 0; c < group->column_count; c++)
            if (needed[group->columns[c].metric])
                collect_column(&cells, page, selection, group, &group->columns[c]);
    }
    free(whole);
    if (!cells.count) return cells;
    VEC_SORT(cells, by_row);
    struct cell *last = cells.items;
    for (struct cell *cell = last + 1; cell < cells.items + cells.count; cell++) {
        if (by_row(last, cell) != 0)
            *++last = *cell;
        else if (selection->profile->metrics.items[cell->metric].combine == COMBINE_SUM)
            last->word += cell->word;
        else if (cell->word > last->word)
            last->word = cell->word;
    }
    cells.count = (size_t)(last - cells.items) + 1;
    return cells;
}

static void add_rows(struct page *page, const struct selection *selection, const bool *needed) {
    static const char *const combines[] = {"sum", "max", "min"};
    const struct profile *profile = selection->profile;
    struct stored {
        struct packed gaps, values;
        int64_t row;
    } *stored = xcalloc(profile->metrics.count + 1, sizeof *stored);
    struct packed gaps = {0};
    struct packed threads = {0};
    struct packed tags = {0};
    struct cells cells = collect_cells(page, selection, needed);
    uint64_t key = 0;
    VEC_EACH(cell, cells) {
        if (cell == cells.items || cell->key != key) {
            packed_add(&gaps, (int64_t)((cell->key >> 32) - (key >> 32)));
            key = cell->key;
            packed_add(&threads, (uint32_t)key >> TAG_BITS);
            packed_add(&tags, (uint32_t)key % (1U << TAG_BITS));
        }
        struct stored *to = &stored[cell->metric];
        packed_add(&to->gaps, (int64_t)gaps.count - 1 - to->row);
        to->row = (int64_t)gaps.count - 1;
        bool complemented = profile->metrics.items[cell->metric].combine == COMBINE_MIN;
        packed_add(&to->values, (int64_t)(complemented ? ~cell->word : cell->word));
    }
    struct json *tag_column = page_column(page, &tags);
    struct json *thread_column = page_column(page, &threads);
    json_set(page->root, "rows",
             JSON_OBJECT({"nodeGaps", page_column(page, &gaps)}, {"threads", thread_column},
                         {"tags", tag_column}));
    struct json *list = json_set_array(page->root, "stored");
    VEC_EACH(metric, profile->metrics)
        json_append(list, page_stored(page, combines[metric->combine], &stored[metric->id].gaps,
                                      &stored[metric->id].values));
    VEC_FREE(cells);
    free(stored);
}

struct json *page_unit(const struct metric *metric) {
    static const char *const units[] = {"count", "bytes", "nanoseconds"};
    return json_text(units[metric->unit]);
}

struct json *page_metric(const struct metric *metric) {
    return JSON_OBJECT({"name", json_text(metric->name)},
                       {"description", json_text(metric->description)},
                       {"event", json_text(metric->event)}, {"heap", json_text(metric->heap)},
                       {"unit", page_unit(metric)}, {"additive", json_bool(metric->additive)},
                       {"sized", json_bool(metric->sized)});
}

static struct json *describe_metric(struct page *page, const struct selection *selection,
                                    const struct metric *metric, bool *needed) {
    const struct profile *profile = selection->profile;
    struct json *entry = page_metric(metric);
    struct selection of_heap = *selection;
    of_heap.heap = metric->heap;
    const struct metric *counter = selection_counter(&of_heap, metric);
    if (counter) json_set(entry, "counter", json_text(counter->name));
    if (margin_is_known(metric, METRIC_ESTIMATED))
        json_set(entry, "period", json_integer(metric->period));
    struct json *peaks = NULL;
    VEC_EACH(group, profile->groups) {
        struct margin own = margin_for_group(selection, metric, group);
        if (own.bias <= 0) continue;
        if (!peaks) peaks = json_set_array(entry, "peaks");
        json_append(peaks, JSON_ARRAY(json_integer(group->process), json_real(own.turnover),
                                      json_real(own.bias)));
    }
    struct json *formula = json_set_array(entry, "formula");
    for (size_t i = 0; i < metric->formula.count; i++) {
        const struct formula_step *step = &metric->formula.steps[i];
        if (step->operation == 'm') needed[step->operand] = true;
        json_append(formula, JSON_ARRAY(json_text((char[]){step->operation, 0}),
                                        json_integer(step->operand)));
    }
    struct packed marks = {0};
    VEC_EACH(process, profile->processes)
        packed_add(&marks, process_declares(process, metric)
                               ? (int64_t)process_marks(process, metric)
                               : -1);
    json_set(entry, "marks", page_column(page, &marks));
    return entry;
}

void page_add_figures(struct page *page, struct report *report) {
    const struct profile *profile = report->profile;
    add_tree(page, report);
    page_add_attribution(page, report);
    bool *needed = xcalloc(profile->metrics.count + 1, sizeof *needed);
    struct json *metrics = json_set_array(page->root, "metrics");
    VEC_EACH(metric, profile->metrics)
        if (is_shown(report->selection, metric))
            json_append(metrics, describe_metric(page, report->selection, metric, needed));
    add_rows(page, report->selection, needed);
    free(needed);
}
