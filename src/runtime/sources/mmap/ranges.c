#include "runtime/sources/mmap/ranges.h"

#include "runtime/base/arena.h"

enum { DEEPEST = 256 }; /* only a search that races with a change gets this far */

struct range_node *ranges_from(const struct ranges *ranges, uintptr_t address) {
    struct range_node *found = NULL;
    struct range_node *node = LOAD_RELAXED(ranges->root);
    for (int depth = 0; node && depth < DEEPEST; depth++) {
        bool is_below = range_end(node->range) <= address;
        if (!is_below) found = node;
        node = LOAD_RELAXED(node->children[is_below]);
    }
    return found;
}

static struct range_node **link_towards(struct range_node *node, uintptr_t start) {
    return &node->children[node->range.start < start];
}

/* Addresses and counts are both too regular to serve as they are. */
static uint64_t next_priority(struct ranges *ranges) {
    uint64_t mixed = hash_word(++ranges->added);
    return hash_word(mixed ^ mixed >> 29);
}

bool ranges_add(struct ranges *ranges, const struct range_node *given) {
    struct range_node *node = ranges->spare;
    if (node)
        ranges->spare = node->children[0];
    else if (!(node = arena_allocate_inherited(sizeof *node)))
        return false;
    *node = *given;
    node->priority = next_priority(ranges);
    struct range_node **link = &ranges->root;
    while (*link && (*link)->priority > node->priority)
        link = link_towards(*link, node->range.start);

    /* What hung there is split between the new node's two sides. */
    struct range_node **sides[2] = {&node->children[0], &node->children[1]};
    for (struct range_node *rest = *link; rest;) {
        bool is_above = rest->range.start > node->range.start;
        *sides[is_above] = rest;
        sides[is_above] = &rest->children[!is_above];
        rest = *sides[is_above];
    }
    *sides[0] = *sides[1] = NULL;
    *link = node;
    return true;
}

static void remove_node(struct ranges *ranges, struct range_node *node) {
    struct range_node **link = &ranges->root;
    while (*link != node) link = link_towards(*link, node->range.start);
    struct range_node *sides[2] = {node->children[0], node->children[1]};
    while (sides[0] && sides[1]) {
        bool is_above = sides[1]->priority > sides[0]->priority;
        *link = sides[is_above];
        link = &sides[is_above]->children[!is_above];
        sides[is_above] = *link;
    }
    *link = sides[0] ? sides[0] : sides[1];
    node->children[0] = ranges->spare;
    ranges->spare = node;
}

bool ranges_cut(struct ranges *ranges, struct address_range range,
                void (*cut)(void *context, const struct range_node *from, size_t size),
                void *context) {
    struct range_node *node;
    while (range.size && (node = ranges_from(ranges, range.start)) &&
           node->range.start < range_end(range)) {
        uintptr_t low = larger(node->range.start, range.start);
        uintptr_t high = smaller(range_end(node->range), range_end(range));
        cut(context, node, high - low);
        struct range_node upper = *node;
        upper.range = (struct address_range){high, range_end(node->range) - high};
        if (low > node->range.start) {
            node->range.size = low - node->range.start;
            if (upper.range.size) return ranges_add(ranges, &upper);
        } else if (upper.range.size) {
            node->range = upper.range;
        } else {
            remove_node(ranges, node);
        }
    }
    return true;
}
