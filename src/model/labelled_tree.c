#include "model/labelled_tree.h"

void tree_init(struct labelled_tree *tree) {
    *tree = (struct labelled_tree){0};
    VEC_PUSH(tree->nodes, (struct tree_node){0});
}

void tree_free(struct labelled_tree *tree) {
    VEC_FREE(tree->nodes);
    idmap_free(&tree->later_children);
}

uint32_t tree_child(struct labelled_tree *tree, uint32_t parent, uint32_t label) {
    struct tree_node *nodes = tree->nodes.items;
    struct tree_node child = {.parent = parent, .label = label};
    uint32_t id = tree->nodes.count;
    uint32_t first = nodes[parent].first_child;
    if (!first) {
        nodes[parent].first_child = id;
    } else {
        if (nodes[first].label == label) return first;
        uint32_t known = idmap_add(&tree->later_children, idmap_pair(parent, label), id);
        if (known != id) return known;
        child.next_sibling = nodes[first].next_sibling;
        nodes[first].next_sibling = id;
    }
    return VEC_PUSH(tree->nodes, child);
}

uint32_t *tree_project(const struct labelled_tree *from, const uint32_t *labels,
                       struct labelled_tree *to) {
    tree_init(to);
    uint32_t *image = xcalloc(from->nodes.count, sizeof *image);
    for (size_t id = 1; id < from->nodes.count; id++) {
        uint32_t parent = image[from->nodes.items[id].parent];
        uint32_t label = labels[from->nodes.items[id].label];
        image[id] = label == TREE_SKIP ? parent : tree_child(to, parent, label);
    }
    return image;
}

bool tree_step(const struct labelled_tree *tree, struct tree_walk *walk) {
    const struct tree_node *node = &tree->nodes.items[walk->node];
    uint32_t next = walk->leaving ? node->next_sibling : node->first_child;
    if (next)
        *walk = (struct tree_walk){.node = next};
    else
        *walk = (struct tree_walk){walk->leaving ? node->parent : walk->node, true};
    return walk->node != 0;
}
