/* labelled_tree.h: a tree in which siblings have distinct labels. Node 0 is the root and a parent's
 * id is below its child's, so a loop over the ids, up or down, does the work of recursion. */
#pragma once
#include <stdbool.h>

#include "base/alloc.h"
#include "base/idmap.h"

struct tree_node {
    uint32_t parent, label;
    uint32_t first_child, next_sibling; /* 0 if none */
};

struct labelled_tree {
    VEC(struct tree_node) nodes;
    struct idmap later_children; /* most nodes have one child, and that needs no look-up */
};

void tree_init(struct labelled_tree *tree);
void tree_free(struct labelled_tree *tree);
/* The child with that label, which is added if it is new. */
uint32_t tree_child(struct labelled_tree *tree, uint32_t parent, uint32_t label);

/* The same, and faster if the tree is being given paths in the order in which it first got them.
 * `*place` is where in that order we are; start it at 0. */
static inline uint32_t tree_child_in_order(struct labelled_tree *tree, uint32_t parent,
                                           uint32_t label, uint32_t *place) {
    const struct tree_node *nodes = tree->nodes.items;
    uint32_t next = *place + 1;
    if (next < tree->nodes.count && nodes[next].parent == parent && nodes[next].label == label)
        return *place = next;
    uint32_t first = nodes[parent].first_child;
    if (first && nodes[first].label == label) return parent == *place ? *place = first : first;
    return *place = tree_child(tree, parent, label);
}

/* For a child that will be looked for a few steps from now. Any ids will do. */
__attribute__((always_inline)) static inline void tree_prefetch(const struct labelled_tree *tree,
                                                                uint32_t parent, uint32_t label) {
    if (parent < tree->nodes.count) __builtin_prefetch(&tree->nodes.items[parent]);
    idmap_prefetch(&tree->later_children, idmap_pair(parent, label));
}

#define TREE_SKIP UINT32_MAX
/* Builds `to` as `from` with each label replaced by `labels[label]`, leaving out nodes that get
 * TREE_SKIP. Returns, for each node of `from`, its node in `to`; the caller frees that. */
uint32_t *tree_project(const struct labelled_tree *from, const uint32_t *labels,
                       struct labelled_tree *to);

/* A depth-first walk that stops at each node but the root twice: entering, and then leaving. */
struct tree_walk {
    uint32_t node;
    bool leaving;
};
/* Start with all zeros. False when the walk is over. */
bool tree_step(const struct labelled_tree *tree, struct tree_walk *walk);
