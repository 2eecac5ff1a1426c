/* trees.c: the call tree from the top down, and the callers from the bottom up. */
#include <math.h>

#include "base/text.h"
#include "report/general/feature.h"

enum { DEFAULT_ROWS = 300, CALLER_LEVELS = 8, LONG_CHAIN = 12, CHAIN_END = 4, DEEPEST_INDENT = 16 };

/* A node to print; or, with `others`, that many small branches, summed in row `node` of `rests`. */
struct branch {
    uint32_t node, indent, depth, others;
    bool forks;
};

struct drawing {
    struct report *report;
    const struct labelled_tree *tree;
    const struct sums *sums, *own; /* `own` may be NULL */
    struct sums *rests;
    struct table table;
    VEC(struct branch) pending;
};

static bool is_large(const struct report *report, const struct sums *sums, uint32_t node) {
    double value = fabs((double)sums_value(sums, node, 0));
    return value > 0 && value >= report->threshold * fabs((double)sums_value(sums, 0, 0));
}

static void push_children(struct drawing *drawing, struct branch parent) {
    const struct tree_node *nodes = drawing->tree->nodes.items;
    struct ranking large = {0};
    struct branch rest = {.node = sums_rows(drawing->rests)};
    for (uint32_t child = nodes[parent.node].first_child; child;
         child = nodes[child].next_sibling) {
        if (is_large(drawing->report, drawing->sums, child)) {
            VEC_PUSH(large, (struct ranked){child, sums_value(drawing->sums, child, 0)});
        } else if (sums_value(drawing->sums, child, 0)) {
            sums_add(drawing->rests, rest.node, drawing->sums, child);
            rest.others++;
        }
    }
    ranking_sort(&large);
    /* A sole child stays in line with its parent, so that depth costs no width. */
    rest.forks = large.count + (rest.others > 0) > 1;
    rest.indent = parent.indent + rest.forks;
    if (rest.others && (large.count || !parent.node)) VEC_PUSH(drawing->pending, rest);
    for (size_t i = large.count; i-- > 0;)
        VEC_PUSH(drawing->pending,
                 (struct branch){large.items[i].row, rest.indent, parent.depth + 1, 0, rest.forks});
    VEC_FREE(large);
}

static void add_row(struct drawing *drawing, struct branch branch, const char *text) {
    struct screen *screen = &drawing->report->screen;
    table_figures(&drawing->table, screen, branch.others ? drawing->rests : drawing->sums,
                  branch.node, drawing->sums);
    bool has_own = drawing->own && !branch.others && sums_value(drawing->own, branch.node, 0);
    if (drawing->own)
        table_cell(&drawing->table,
                   has_own ? screen_cell(screen, drawing->own, branch.node, 0).text : "");
    int indent = 2 * (branch.indent < DEEPEST_INDENT ? (int)branch.indent : DEEPEST_INDENT);
    table_label(&drawing->table, "%*s%s", indent, branch.forks ? "+ " : "", text);
}

/* The child that has all of a node's figure, or 0. */
static uint32_t sole_child(const struct drawing *drawing, uint32_t node) {
    const struct tree_node *nodes = drawing->tree->nodes.items;
    uint32_t child = nodes[node].first_child;
    while (child && sums_value(drawing->sums, child, 0) != sums_value(drawing->sums, node, 0))
        child = nodes[child].next_sibling;
    return sums_metric(drawing->sums, 0)->additive ? child : 0;
}

/* Passes over the middle of a long run of frames that all have the same figure. */
static void shorten_chain(struct drawing *drawing, struct branch *branch) {
    uint32_t length = 0;
    for (uint32_t node = branch->node; (node = sole_child(drawing, node));) length++;
    if (length < LONG_CHAIN || drawing->report->depth) return;
    for (uint32_t i = CHAIN_END; i < length; i++) branch->node = sole_child(drawing, branch->node);
    branch->forks = false;
    char *text = text_format("... %s frames", units_exact(length - CHAIN_END).text);
    add_row(drawing, *branch, text);
    free(text);
}

static void draw(struct report *report, const struct labelled_tree *tree, const struct sums *sums,
                 const struct sums *own, const char *heading) {
    struct drawing drawing = {report, tree, sums, own, .rests = sums_like(sums, 0)};
    table_headings(&drawing.table, sums);
    if (own) table_cell(&drawing.table, "own");
    table_label(&drawing.table, "%s", heading);
    add_row(&drawing, (struct branch){0}, "in all");
    push_children(&drawing, (struct branch){0});
    size_t limit = report->limit ? report->limit : DEFAULT_ROWS;
    for (size_t rows = 1; drawing.pending.count; rows++) {
        struct branch branch = drawing.pending.items[--drawing.pending.count];
        const struct tree_node *node = branch.others ? NULL : &tree->nodes.items[branch.node];
        char *text = node ? function_row_label(report->profile, node->label)
                          : text_format("others (%u)", branch.others);
        bool opens = node && rows < limit && branch.depth != report->depth;
        if (node && node->first_child && !opens) text_append(&text, " ...");
        add_row(&drawing, branch, text);
        free(text);
        if (!opens) continue;
        shorten_chain(&drawing, &branch);
        push_children(&drawing, branch);
    }
    table_print(&drawing.table, &report->screen);
    VEC_FREE(drawing.pending);
    sums_free(drawing.rests);
}

/* The call tree by function, with folded frames left out and direct recursion shown once. */
static struct sums *fold_tree(struct report *report, struct labelled_tree *tree) {
    const struct profile *profile = report->profile;
    const struct folding *folding = report_folding(report, report->metric);
    size_t count = profile->paths.nodes.count;
    uint32_t *through = xcalloc(count, sizeof *through);
    uint32_t *targets = xcalloc(count, sizeof *targets);
    tree_init(tree);
    for (uint32_t path = 1; path < count; path++) {
        uint32_t above = through[path_parent(profile, path)];
        uint32_t function = path_frame(profile, path)->function;
        bool passed = folding->roles[path_frame_id(profile, path)] == ROLE_LIBRARY;
        bool answers = folding->sites[path] == path;
        uint32_t node = above;
        if ((answers || !passed) && tree->nodes.items[above].label != function)
            node = tree_child(tree, above, function);
        through[path] = passed ? above : node;
        targets[path] = answers ? node : targets[folding->sites[path]];
    }
    struct sums *by_path = report_sums(report, report->metric, BY_PATH);
    struct sums *own = sums_regroup(by_path, targets, tree->nodes.count);
    sums_free(by_path);
    free(targets);
    free(through);
    return own;
}

bool top_down_view(struct report *report, struct error *err) {
    (void)err;
    struct labelled_tree tree;
    struct sums *own = fold_tree(report, &tree);
    struct sums *inclusive = sums_inclusive(own, &tree);
    draw(report, &tree, inclusive, own, "function, then what it calls");
    sums_free(inclusive);
    sums_free(own);
    tree_free(&tree);
    return true;
}

/* Grows a level at a time, and only under large nodes: the whole inverse is quadratic in depth. */
static struct sums *invert(const struct report *report, const struct labelled_tree *tree,
                           const struct sums *own, struct labelled_tree *callers) {
    struct climber {
        uint32_t origin, at, node;
    };
    VEC(struct climber) climbers = {0};
    for (uint32_t node = 1; node < tree->nodes.count; node++)
        if (!sums_is_empty(own, node)) VEC_PUSH(climbers, (struct climber){node, node, 0});
    struct sums *sums = sums_overall(own);
    tree_init(callers);
    for (size_t level = 0; climbers.count && level <= report->depth; level++) {
        VEC_EACH(climber, climbers) {
            climber->node =
                tree_child(callers, climber->node, tree->nodes.items[climber->at].label);
            climber->at = tree->nodes.items[climber->at].parent;
            sums_add(sums, climber->node, own, climber->origin);
        }
        size_t kept = 0;
        VEC_EACH(climber, climbers)
            if (climber->at && is_large(report, sums, climber->node))
                climbers.items[kept++] = *climber;
        climbers.count = kept;
    }
    VEC_FREE(climbers);
    return sums;
}

bool bottom_up_view(struct report *report, struct error *err) {
    (void)err;
    if (!report->depth) report->depth = CALLER_LEVELS;
    struct labelled_tree tree;
    struct labelled_tree callers;
    struct sums *own = fold_tree(report, &tree);
    struct sums *sums = invert(report, &tree, own, &callers);
    draw(report, &callers, sums, NULL, "function, then its callers");
    sums_free(sums);
    sums_free(own);
    tree_free(&callers);
    tree_free(&tree);
    return true;
}
