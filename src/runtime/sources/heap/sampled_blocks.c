/* Digital search trees whose nodes are never unlinked: a block takes the first vacant node on its
 * address's path, so a search follows the path to its end. */
#include "runtime/sources/heap/sampled_blocks.h"

#include <string.h>

#include "runtime/base/arena.h"

enum { ROOT_BITS = 12, VACANT = 0, BEING_FILLED = 1 };

struct node {
    uintptr_t address;
    struct node *below[2];
    struct block block;
    struct node *older;
};

uint8_t sampled_filter[FILTER_SIZE] SPARSE;
static struct node *roots[1 << ROOT_BITS] SPARSE;
static struct node *newest;

struct path {
    struct node **link;
    uint64_t turns;
};

static struct path path_of(uintptr_t address) {
    uint64_t hash = hash_word(address);
    return (struct path){&roots[hash >> (64 - ROOT_BITS)], hash << ROOT_BITS};
}

static struct path past(struct node *node, struct path path) {
    return (struct path){&node->below[path.turns >> 63], path.turns << 1};
}

/* A count that has overflowed stays full, which only costs time. */
static void count_in_filter(uintptr_t address, int change) {
    uint8_t *count = sampled_filter_for(address);
    for (uint8_t seen = LOAD_RELAXED(*count);
         seen != UINT8_MAX && !COMPARE_SWAP(*count, seen, (uint8_t)(seen + change));) {
    }
}

static struct node *new_node(void) {
    struct node *node = arena_allocate_inherited(sizeof *node);
    if (!node) return NULL;
    *node = (struct node){.address = BEING_FILLED, .older = LOAD_RELAXED(newest)};
    while (!COMPARE_SWAP(newest, node->older, node)) {
    }
    return node;
}

static struct node *claim_node(uintptr_t address) {
    struct node *made = NULL;
    for (struct path path = path_of(address);;) {
        struct node *node = LOAD_ACQUIRE(*path.link);
        if (!node) {
            if (!made && !(made = new_node())) return NULL;
            if (COMPARE_SWAP(*path.link, node, made)) return made;
        }
        uintptr_t held = LOAD_RELAXED(node->address);
        if (!made && held == VACANT && COMPARE_SWAP(node->address, held, BEING_FILLED)) return node;
        path = past(node, path);
    }
}

static struct node *find(uintptr_t address) {
    if (address <= BEING_FILLED || !LOAD_RELAXED(*sampled_filter_for(address))) return NULL;
    struct path path = path_of(address);
    for (struct node *node; (node = LOAD_ACQUIRE(*path.link)); path = past(node, path))
        if (LOAD_ACQUIRE(node->address) == address) return node;
    return NULL;
}

bool sampled_add(uintptr_t address, struct block block) {
    struct node *node = claim_node(address);
    if (!node) return false;
    node->block = block;
    count_in_filter(address, 1);
    STORE_RELEASE(node->address, address);
    return true;
}

struct block sampled_take(uintptr_t address) {
    struct node *node = find(address);
    if (!node) return (struct block){0};
    struct block block = node->block;
    STORE_RELEASE(node->address, VACANT);
    count_in_filter(address, -1);
    return block;
}

bool sampled_has(uintptr_t address) { return find(address) != NULL; }

bool sampled_has_any_in(struct address_range range) {
    for (const struct node *node = LOAD_ACQUIRE(newest); node; node = node->older)
        if (range_holds(range, LOAD_RELAXED(node->address))) return true;
    return false;
}

void sampled_forget(void) {
    if (!newest) return;
    for (struct node *node = newest; node; node = node->older) sampled_take(node->address);
    memset(sampled_filter, 0, sizeof sampled_filter);
}
