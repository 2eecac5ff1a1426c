/* page.c: the page of two profiles. Each metric has two stored columns, and each node one row. */
#include "report/html/page.h"
#include "base/text.h"
#include "base/units.h"
#include "features/diff/places.h"

enum { MAX_PLACES = 500 };

struct comparison {
    const struct diff *diff;
    const struct folding *foldings[DIFF_SIDES];       /* of allocations */
    const struct folding *other_foldings[DIFF_SIDES]; /* of every other metric */
    diff_metric_list metrics;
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
    char *label = diff_function_label(diff, node);
    uint32_t id = page_add_frame(
        page, name,
        &(struct page_frame){
            .name = diff_name(diff, node),
            .label = label,
            .module = function->module ? profile->modules.items[function->module].name : "",
            .flags = library ? PAGE_LIBRARY : 0,
            .function_key = name,
            .synthetic = function->kind == FRAME_SYNTHETIC,
            .unnamed = function->unnamed});
    free(label);
    return id;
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
        if (comparison->foldings[side]->sites[path] != path) source.folds[node] |= FOLDS_SIZED;
        if (comparison->other_foldings[side]->sites[path] != path)
            source.folds[node] |= FOLDS_OTHER;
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
    size_t rows = page->origins.count;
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
                       {"command", json_text(first->command)},
                       {"notices", page_notices(selection)});
}

static struct json *describe_place(char *label, uint32_t node, struct sums *const *sides,
                                   size_t row) {
    struct json *place =
        JSON_OBJECT({"label", json_take_text(text_safe(label))}, {"node", json_integer(node)},
                    {"old", json_integer(sums_value(sides[DIFF_OLD], row, 0))},
                    {"new", json_integer(sums_value(sides[DIFF_NEW], row, 0))});
    free(label);
    return place;
}

static struct json *describe_rest(const struct diff_places *places, const struct ranked *rows,
                                  size_t count) {
    struct sums *sides[DIFF_SIDES];
    diff_places_sum(places, rows, count, sides);
    struct json *rest = describe_place(
        text_format("other places that changed (%s)", units_exact((int64_t)count).text), 0, sides,
        0);
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) sums_free(sides[side]);
    return rest;
}

static void add_changes(struct json *changes, const struct page *page, struct diff_view *view,
                        const struct diff_metric *metric) {
    struct diff_places places = diff_places(view, metric);
    struct ranking ranking = diff_rank(places.sides);
    if (ranking.count) {
        struct json *list = json_array();
        for (size_t i = 0; i < ranking.count && i < MAX_PLACES; i++) {
            uint32_t row = ranking.items[i].row;
            json_append(list, describe_place(diff_place_label(&places, row),
                                             page->nodes[diff_place_node(&places, row)],
                                             places.sides, row));
        }
        if (ranking.count > MAX_PLACES)
            json_append(list, describe_rest(&places, ranking.items + MAX_PLACES,
                                            ranking.count - MAX_PLACES));
        json_append(changes, JSON_OBJECT({"metric", json_text(metric->name)}, {"places", list}));
    }
    VEC_FREE(ranking);
    diff_places_free(&places);
}

static bool is_listed(const diff_metric_list *list, const struct diff_metric *metric) {
    VEC_EACH(listed, *list)
        if (*listed == metric) return true;
    return false;
}

/* The metrics whose places are listed, all of which changed: the one that was asked for and the
 * telling ones, or failing those, any. The page opens on the first. */
static diff_metric_list changed_metrics(const struct diff_view *view,
                                        const struct comparison *comparison) {
    diff_metric_list telling = diff_telling_metrics(view->diff);
    diff_metric_list list = {0};
    if (is_listed(&comparison->metrics, view->metric) &&
        diff_metric_changed(view->diff, view->metric))
        VEC_PUSH(list, view->metric);
    VEC_EACH(metric, telling)
        if (*metric != view->metric && is_listed(&comparison->metrics, *metric) &&
            diff_metric_changed(view->diff, *metric))
            VEC_PUSH(list, *metric);
    VEC_EACH(metric, comparison->metrics)
        if (!list.count && diff_metric_changed(view->diff, *metric)) VEC_PUSH(list, *metric);
    VEC_FREE(telling);
    return list;
}

static void add_remarks(struct json *entry, const struct diff *diff) {
    struct json *left_out = json_set_array(entry, "leftOut");
    VEC_EACH(metric, diff->shared)
        if (!metric->sides[DIFF_NEW]->additive) json_append(left_out, json_text(metric->name));
    struct json *doubts = json_set_array(entry, "doubts");
    struct json *lesser = json_set_array(entry, "remarks");
    diff_remarks remarks = diff_remarks_of(diff);
    for (size_t i = 0; i < remarks.count; i++)
        json_append(i < diff->doubts.count ? doubts : lesser, json_take_text(remarks.items[i]));
    VEC_FREE(remarks);
}

static void add_description(struct page *page, struct diff_view *view,
                            const struct comparison *comparison) {
    const struct diff *diff = view->diff;
    diff_metric_list changed = changed_metrics(view, comparison);
    bool any_changed = changed.count > 0;
    VEC_EACH(metric, diff->shared) any_changed = any_changed || diff_metric_changed(diff, metric);
    struct json *entry = JSON_OBJECT({"old", describe_side(diff->sides[DIFF_OLD])},
                                     {"new", describe_side(diff->sides[DIFF_NEW])},
                                     {"changed", json_bool(any_changed)});
    add_remarks(entry, diff);
    struct json *changes = json_set_array(entry, "changes");
    struct json *leads = json_array();
    VEC_EACH(metric, changed) {
        add_changes(changes, page, view, *metric);
        json_append(leads, json_text((*metric)->name));
    }
    json_set(page->root, "diff", entry);

    const struct selection *newer = diff->sides[DIFF_NEW];
    const struct metric *lead =
        changed.count ? changed.items[0]->sides[DIFF_NEW] : selection_lead_metric(newer, NULL);
    json_set(page->root, "only", json_text(newer->description));
    json_set(
        page->root, "heaps",
        JSON_ARRAY(JSON_OBJECT({"name", json_text(newer->heap)},
                               {"lead", json_text(lead ? lead->name : NULL)}, {"leads", leads})));
    VEC_FREE(changed);
}

bool diff_page(struct diff_view *view, const struct html_options *options, struct error *err) {
    const struct diff *diff = view->diff;
    struct comparison comparison = {.diff = diff};
    for (enum diff_side side = 0; side < DIFF_SIDES; side++) {
        comparison.foldings[side] = report_library_folding(&view->reports[side]);
        comparison.other_foldings[side] =
            report_folding(&view->reports[side], &(struct metric){.sized = false});
    }
    VEC_EACH(metric, diff->shared) {
        if (!metric->sides[DIFF_NEW]->additive) continue;
        VEC_PUSH(comparison.metrics, metric);
        for (enum diff_side side = 0; side < DIFF_SIDES; side++)
            VEC_PUSH(comparison.sums, diff_sums(diff, metric, side));
    }
    struct page page;
    page_init(&page, options);
    add_tree(&page, &comparison);
    add_figures(&page, &comparison);
    add_description(&page, view, &comparison);

    VEC_EACH(sums, comparison.sums) sums_free(*sums);
    VEC_FREE(comparison.sums);
    VEC_FREE(comparison.metrics);
    return page_finish(&page, err);
}
