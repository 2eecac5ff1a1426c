/* call_tree.h: the process's call paths, as one tree that all threads share and that only grows.
 * A node stands for the path from the root to its frame, and its id is a calling context. The
 * file holds each node's parent and frame; the links for finding a child are only in memory.
 *
 * Context: any, lock-free. Ordering: a node is filled in, and then linked by a compare-and-swap,
 * which searches load with acquire. In the file, a node's `frame` and a frame's `kind` are
 * stored last, with release. A race or a kill can leave a record that nothing refers to, but no
 * half-made one. */
#pragma once
#include "cairn/source.h"
#include "format/profile.h"
#include "runtime/util/compiler.h"

enum { CALL_TREE_CHUNK_BITS = 12, CALL_TREE_ID_BITS = 27 };

/* Keys below this are frames. The others tell apart the sites that hang under a path. */
#define CALL_TREE_FIRST_SITE_KEY ((uint32_t)1 << 31)

/* Siblings form a digital search tree, which needs no rebalancing and no resizing. */
struct call_tree_node {
    uint32_t key;
    uint32_t below;       /* the first child; under a site's key, the site */
    uint32_t siblings[2]; /* chosen by the next bit of the key's hash */
};

struct call_tree {
    cairn_context partial;    /* above the stacks that could not be finished */
    cairn_context over_limit; /* stands for all the paths past the limit */
    uint32_t limit;
    struct call_tree_node *chunks[1 << (CALL_TREE_ID_BITS - CALL_TREE_CHUNK_BITS)];
};
extern INTERNAL struct call_tree call_tree;

bool call_tree_start(void);

/* The frame's id, or 0 if there is no room. */
uint32_t call_tree_add_frame(const struct frame_record *frame);
cairn_context call_tree_parent(cairn_context context);
uint32_t call_tree_frame(cairn_context context);
const struct frame_record *call_tree_frame_record(uint32_t frame);

ALWAYS_INLINE struct call_tree_node *call_tree_node(uint32_t id) {
    return &call_tree.chunks[id >> CALL_TREE_CHUNK_BITS][id & ((1 << CALL_TREE_CHUNK_BITS) - 1)];
}

/* The link that leads to the child with this key, or the empty one where it would go. */
ALWAYS_INLINE uint32_t *call_tree_search(uint32_t parent, uint32_t key, uint32_t *found) {
    uint32_t *link = &call_tree_node(parent)->below;
    for (uint64_t hash_bits = hash_word(key); (*found = LOAD_ACQUIRE(*link)); hash_bits <<= 1) {
        struct call_tree_node *node = call_tree_node(*found);
        if (node->key == key) break;
        link = &node->siblings[hash_bits >> 63];
    }
    return link;
}

cairn_context call_tree_insert(cairn_context parent, uint32_t key);

/* Finds or adds a child. A parent of CAIRN_NO_CONTEXT, a key of 0 or lack of room gives none. */
ALWAYS_INLINE cairn_context call_tree_child(cairn_context parent, uint32_t key) {
    if (UNLIKELY(parent == CAIRN_NO_CONTEXT)) return parent;
    uint32_t found;
    call_tree_search(parent, key, &found);
    return LIKELY(found) ? found : call_tree_insert(parent, key);
}
