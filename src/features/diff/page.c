/* page.c: the page of two profiles. Each metric has two stored columns, and each node one row. */
#include "report/html/page.h"
#include "features/diff/text.h"
#include "features/leaks/feature.h"

struct comparison {
    const struct diff *diff;
    const struct folding *foldings[DIFF_SIDES];
    VEC(const struct diff_metric *) metrics;
    VEC(struct sums *) sums; /* old and new, for each metric */
};

static uint32_t frame_of_node(struct page *page, uint32_t node, void *context) {
    const struct comparison *comparison = context;
    const struct diff *diff = comparison->diff;
    enum diff_side side = diff_origin(diff, node);
    const struct profile *profile = diff->sides[side]->profile;
    uint32_t path = diff->origins[side][node];
    const struct function *function = path_function(profile, path);
    uint32_t name = diff->paths.nodes.items[node].label;
    bool library = comparison->foldings[side]->roles[path_frame_id(profile, path)] == ROLE_LIBRARY;
    return page_add_frame(
        page, name,
        &(struct page_frame){
            .name = diff_name(diff, node),
            .module = function->module ? profile->modules.items[function->module].name : "",
            .flags = library ? PAGE_LIBRARY : 0,
            .function_key = name,
            .synthetic = function->kind == FRAME_SYNTHETIC});
}

static void add_tree(struct page *page, struct comparison *comparison) {
    const struct diff *diff = comparison->diff;
    size_t count = diff->paths.nodes.count;
    struct page_tree source = {&diff->paths, xcalloc(count, sizeof(float)), xcalloc(count, 1),
                               frame_of_node, comparison};
    VEC_EACH(sums, comparison->sums) page_weigh(&source, *sums);
    for (uint32_t node = 1; node < count; node++) {
        enum diff_side side = diff_origin(diff, node);
        uint32_t path = diff->origins[side][node];
        if (comparison->foldings[side]->sites[path] != path) source.folds[node] = FOLDS_SIZED;
    }
    page_write_tree(page, &source, page_max_nodes(page));
    free(source.shares);
    free(source.folds);
}

/* Rows are the page's nodes, in order. */
static struct json *describe_column(struct page *page, const struct sums *own, size_t rows) {
    struct sums *sums = sums_regroup(own, page->nodes, rows);
    struct packed gaps = {0};
    struct packed values = {0};
    for (size_t row = 0, last = 0; row < rows; row++) {
        int64_t value = sums_value(sums, row, 0);
        if (!value) continue;
        packed_add(&gaps, (int64_t)(row - last));
        packed_add(&values, value);
        last = row;
    }
    sums_free(sums);
    return page_stored(page, "sum", &gaps, &values);
}

static void add_figures(struct page *page, const struct comparison *comparison) {
    size_t rows = 1;
    for (size_t node = 0; node < comparison->diff->paths.nodes.count; node++)
        if (page->nodes[node] >= rows) rows = page->nodes[node] + 1;
    struct json *stored = json_set_array(page->root, "stored");
    VEC_EACH(sums, comparison->sums) json_append(stored, describe_column(page, *sums, rows));
    struct json *metrics = json_set_array(page->root, "metrics");
    for (size_t i = 0; i < comparison->metrics.count; i++) {
        size_t first = i * DIFF_SIDES;
        struct json *entry = page_metric(comparison->metrics.items[i]->sides[DIFF_NEW]);
        json_set(entry, "before",
                 JSON_ARRAY(JSON_ARRAY(json_text("m"), json_integer(first + DIFF_OLD))));
        json_set(entry, "formula",
                 JSON_ARRAY(JSON_ARRAY(json_text("m"), json_integer(first + DIFF_NEW))));
        struct packed marks = {0};
        packed_add(&marks, diff_marks(comparison->diff, &comparison->sums.items[first]));
        json_set(entry, "marks", page_column(page, &marks));
        json_append(metrics, entry);
    }
}

static struct json *describe_side(const struct selection *selection) {
    const struct process *first = selection_first_process(selection);
    return JSON_OBJECT({"location", json_text(selection->profile->location)},
                       {"command", json_text(first->command)}, {"notices", page_notices(selection)},
                       {"suppressed", json_take_text(leaks_suppressed_text(selection))});
}

static void add_description(struct page *page, const struct diff *diff) {
    struct json *entry = JSON_OBJECT({"old", describe_side(diff->sides[DIFF_OLD])},
                                     {"new", describe_side(diff->sides[DIFF_NEW])});
    struct json *left_out = json_set_array(entry, "leftOut");
    VEC_EACH(metric, diff->one_sided) json_append(left_out, json_text(metric->name));
    VEC_EACH(metric, diff->shared)
        if (!metric->sides[DIFF_NEW]->additive) json_append(left_out, json_text(metric->name));
    struct json *coarse = json_set_array(entry, "coarse");
    VEC_EACH(binary, diff->coarse) json_append(coarse, json_text(*binary));
    struct json *doubts = json_set_array(entry, "doubts");
    VEC_EACH(doubt, diff->doubts) json_append(doubts, json_take_text(ending_doubt_text(doubt)));
    json_set(page->root, "diff", entry);

    const struct selection *newer = diff->sides[DIFF_NEW];
    const struct metric *lead = selection_lead_metric(newer, NULL);
    json_set(page->root, "only", json_text(newer->description));
    json_set(page->root, "heaps",
             JSON_ARRAY(JSON_OBJECT({"name", json_text(newer->heap)},
                                    {"lead", json_text(lead ? lead->name : NULL)})));
}

bool diff_page(struct diff_view *view, const struct html_options *options, struct error *err) {
    const struct diff *diff = view->diff;
    struct comparison comparison = {.diff = diff};
    for (enum diff_side side = 0; side < DIFF_SIDES; side++)
        comparison.foldings[side] = report_library_folding(&view->reports[side]);
    VEC_EACH(metric, diff->shared) {
        if (!metric->sides[DIFF_NEW]->additive) continue;
        VEC_PUSH(comparison.metrics, metric);
        for (enum diff_side side = 0; side < DIFF_SIDES; side++)
            VEC_PUSH(comparison.sums, diff_sums(diff, metric, side));
    }
    struct page page;
    page_init(&page, options);
    add_description(&page, diff);
    add_tree(&page, &comparison);
    add_figures(&page, &comparison);

    VEC_EACH(sums, comparison.sums) sums_free(*sums);
    VEC_FREE(comparison.sums);
    VEC_FREE(comparison.metrics);
    return page_finish(&page, err);
}
