/* call_tree.h: the process's call paths, as one tree that only grows. A context is a node's id.
 * Context: any, lock-free. */
#pragma once
#include "cairn/source.h"
#include "format/profile.h"
#include "runtime/compiler.h"

enum { TREE_CHUNK_BITS = 12, TREE_ID_BITS = 27 };

/* Keys below this are frames. The others tell apart the sites that hang under a path. */
#define TREE_FIRST_SITE_KEY ((uint32_t)1 << 31)

/* Siblings form a digital search tree, which needs no rebalancing and no resizing. */
struct tree_node {
    uint32_t key;
    uint32_t below; /* the first child; under a site's key, the site */
    uint32_t beside[2];
};

struct tree {
    cairn_context partial;    /* above the stacks that could not be finished */
    cairn_context over_limit; /* stands for all the paths past the limit */
    uint32_t limit;
    struct tree_node *chunks[1 << (TREE_ID_BITS - TREE_CHUNK_BITS)];
};
extern INTERNAL struct tree tree;

bool tree_start(void);

/* The frame's id, or 0 if there is no room. */
uint32_t tree_add_frame(const struct frame_record *frame);
cairn_context tree_parent(cairn_context context);
uint32_t tree_frame(cairn_context context);
const struct frame_record *tree_frame_record(uint32_t frame);

ALWAYS_INLINE struct tree_node *tree_node(uint32_t id) {
    return &tree.chunks[id >> TREE_CHUNK_BITS][id & ((1 << TREE_CHUNK_BITS) - 1)];
}

/* The link that leads to the child with this key, or the empty one where it would go. */
ALWAYS_INLINE uint32_t *tree_search(uint32_t parent, uint32_t key, uint32_t *found) {
    uint32_t *link = &tree_node(parent)->below;
    for (uint64_t turns = scatter(key); (*found = LOAD_ACQUIRE(*link)); turns <<= 1) {
        struct tree_node *node = tree_node(*found);
        if (node->key == key) break;
        link = &node->beside[turns >> 63];
    }
    return link;
}

cairn_context tree_insert(cairn_context parent, uint32_t key);

/* Finds or adds a child. A parent of CAIRN_NO_CONTEXT, a key of 0 or lack of room gives none. */
ALWAYS_INLINE cairn_context tree_child(cairn_context parent, uint32_t key) {
    if (UNLIKELY(parent == CAIRN_NO_CONTEXT)) return parent;
    uint32_t found;
    tree_search(parent, key, &found);
    return LIKELY(found) ? found : tree_insert(parent, key);
}
