/* tree.c: the call tree as the page has it: in depth-first order, and of a bounded size. */
#include <math.h>

#include "base/bytes.h"
#include "report/html/page.h"

enum { MAX_NODES = 1000000, FOLD_BITS = 2 };
#define REMAINDER_KEY (IDMAP_NONE - 1)

size_t page_max_nodes(const struct page *page) {
    return page->options->max_nodes ? page->options->max_nodes : MAX_NODES;
}

void page_weigh(const struct page_tree *source, const struct sums *own) {
    size_t count = source->tree->nodes.count;
    double *weights = xcalloc(count, sizeof *weights);
    for (size_t node = count; node-- > 0;) {
        /* A row whose figure is 0 in all may still have one under a filter. */
        if (!sums_is_empty(own, node))
            weights[node] += fabs((double)sums_value(own, node, 0)) + 1e-6;
        if (node) weights[source->tree->nodes.items[node].parent] += weights[node];
    }
    for (size_t node = 0; node < count && weights[0] > 0; node++)
        source->shares[node] =
            fmaxf(source->shares[node], (float)(weights[node] / fmax(weights[0], 1)));
    free(weights);
}

static int descending(const void *left, const void *right) {
    return ORDER(*(const float *)right, *(const float *)left);
}

/* No more than `most` nodes have a larger share. */
static float threshold(const struct page_tree *source, size_t most) {
    size_t count = source->tree->nodes.count - 1;
    if (count <= most) return 0;
    float *sorted = xmemdup(source->shares + 1, count * sizeof *sorted, count * sizeof *sorted);
    qsort(sorted, count, sizeof *sorted, descending);
    float share = sorted[most];
    free(sorted);
    return share;
}

struct writer {
    struct page *page;
    const struct page_tree *source;
    float threshold;
    struct packed frames;
    struct packed steps; /* how many levels to climb before this node, and how it folds */
    int64_t climb;
    uint8_t *folded; /* for a node that is cut: the ways in which it folds into one that is kept */
    size_t cut;
};

static bool is_kept(const struct writer *writer, uint32_t node) {
    return !node || writer->source->shares[node] > writer->threshold;
}

static uint32_t add_node(struct writer *writer, uint32_t origin, uint32_t frame, uint8_t folds) {
    VEC_PUSH(writer->page->origins, origin);
    packed_add(&writer->frames, frame);
    packed_add(&writer->steps, writer->climb << FOLD_BITS | folds);
    writer->climb = 0;
    return (uint32_t)writer->frames.count - 1;
}

/* The next node under `top` in depth-first order, without entering `node` unless `enter`. */
static uint32_t next_below(const struct tree_node *nodes, uint32_t top, uint32_t node, bool enter) {
    if (enter && nodes[node].first_child) return nodes[node].first_child;
    while (node != top && !nodes[node].next_sibling) node = nodes[node].parent;
    return node == top ? 0 : nodes[node].next_sibling;
}

/* Gives the subtrees that are cut from `top` their remainders: one for each way of folding. */
static void add_remainders(struct writer *writer, uint32_t top) {
    static const struct page_frame remainder = {
        .name = "<smaller paths>", .module = "", .function_key = REMAINDER_KEY, .synthetic = true};
    const struct tree_node *nodes = writer->source->tree->nodes.items;
    uint32_t remainders[FOLDS_ALL + 1] = {0};
    writer->folded[top] = FOLDS_ALL;
    for (uint32_t node = nodes[top].first_child; node;) {
        bool is_cut = !is_kept(writer, node) && writer->source->shares[node] > 0;
        if (is_cut) {
            uint8_t folds = writer->source->folds[node] & writer->folded[nodes[node].parent];
            if (!remainders[folds]) {
                remainders[folds] = add_node(
                    writer, 0, page_add_frame(writer->page, REMAINDER_KEY, &remainder), folds);
                writer->climb++;
            }
            writer->folded[node] = folds;
            writer->page->nodes[node] = remainders[folds];
            writer->cut++;
        }
        node = next_below(nodes, top, node, is_cut);
    }
}

void page_write_tree(struct page *page, const struct page_tree *source, size_t most) {
    size_t count = source->tree->nodes.count;
    struct writer writer = {page, source, threshold(source, most), .folded = xcalloc(count, 1)};
    page->nodes = xcalloc(count, sizeof *page->nodes);
    add_node(&writer, 0, 0, 0);
    for (struct tree_walk walk = {0}; tree_step(source->tree, &walk);) {
        if (!is_kept(&writer, walk.node)) continue;
        if (walk.leaving) {
            add_remainders(&writer, walk.node);
            writer.climb++;
            continue;
        }
        uint32_t frame = source->frame(page, walk.node, source->context);
        page->nodes[walk.node] = add_node(&writer, walk.node, frame, source->folds[walk.node]);
    }
    add_remainders(&writer, 0);
    struct json *tree = JSON_OBJECT({"cut", json_integer(writer.cut)});
    json_set(tree, "frames", page_column(page, &writer.frames));
    json_set(tree, "steps", page_column(page, &writer.steps));
    json_set(page->root, "tree", tree);
    free(writer.folded);
}
