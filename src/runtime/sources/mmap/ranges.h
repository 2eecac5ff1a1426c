/* ranges.h: an ordered set of address ranges that do not overlap, as a treap.
 * Changes need a lock. Nodes are never unmapped, so a search without it is safe, if unreliable. */
#pragma once
#include "runtime/os/modules.h"

struct range_node {
    struct address_range range;
    uint32_t context, site, generation; /* the user's */
    bool is_file, is_allocators;
    uint64_t serial;
    uint64_t priority;
    struct range_node *children[2];
};

struct ranges {
    struct range_node *root, *spare;
    uint64_t added;
};

/* The first range that ends above the address, or NULL. */
struct range_node *ranges_from(const struct ranges *ranges, uintptr_t address);
/* Adds a copy, which must overlap nothing. False if there is no memory. */
bool ranges_add(struct ranges *ranges, const struct range_node *node);
/* Removes, trims or splits all that overlaps, and tells how much was cut from each.
 * False if a split had no memory, and its upper part was forgotten. */
bool ranges_cut(struct ranges *ranges, struct address_range range,
                void (*cut)(void *context, const struct range_node *from, size_t size),
                void *context);
