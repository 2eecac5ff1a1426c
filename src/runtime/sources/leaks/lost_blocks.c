/* lost_blocks.c: which lost blocks are lost directly, and which hang from those.
 *
 * A first pass starts from each block that no earlier start led to. A later start may lead to an
 * earlier one but never the reverse, so a second pass over the starts, last to first, finds those
 * to which nothing else leads. A ring thus has exactly one direct block: the one that the first
 * pass came to first. So that pass begins with the blocks that look like no other's member, and
 * takes the rest in the order in which their call paths were first seen, as an owner is made before
 * its parts. */
#include "runtime/sources/leaks/scan.h"
#include "runtime/sources/leaks/scratch.h"
#include "runtime/util/sort.h"

enum { FIRST_CAPACITY = 64 };

struct member {
    uintptr_t address;
    cairn_context path;
};

struct sorting {
    struct scan *scan;
    uintptr_t *starts;
    size_t start_count;
    struct member *members;
    size_t member_count;
    uintptr_t direct; /* the block that the pass is starting from */
    site_id owner;
    struct losses losses;
};

static struct loss *slot_for(const struct losses *losses, const struct loss *key) {
    for (size_t i = hash_word((uint64_t)key->site << 32 | key->owner) >> 32;; i++) {
        struct loss *slot = &losses->slots[i & (losses->capacity - 1)];
        if (!slot->count || (slot->site == key->site && slot->owner == key->owner &&
                             slot->is_indirect == key->is_indirect))
            return slot;
    }
}

static bool grow(struct losses *losses) {
    struct losses grown = {.capacity = larger(2 * losses->capacity, FIRST_CAPACITY),
                           .count = losses->count};
    grown.slots = scratch_allocate(grown.capacity * sizeof *grown.slots);
    if (!grown.slots) return false;
    for (size_t i = 0; i < losses->capacity; i++)
        if (losses->slots[i].count) *slot_for(&grown, &losses->slots[i]) = losses->slots[i];
    *losses = grown;
    return true;
}

static void count_lost(void *context, uintptr_t address, struct block block) {
    struct sorting *sorting = context;
    struct losses *losses = &sorting->losses;
    if (address == sorting->direct) sorting->owner = block.site;
    if (site_is_inherited(block.site) || (2 * losses->count >= losses->capacity && !grow(losses)))
        return;
    struct loss key = {
        .site = block.site, .owner = sorting->owner, .is_indirect = address != sorting->direct};
    struct loss *loss = slot_for(losses, &key);
    if (!loss->count) {
        *loss = key;
        losses->count++;
    }
    loss->count++;
    loss->bytes += block.size;
}

static bool is_inherited(const struct scan *scan, uintptr_t address) {
    return scan->has_inherited_blocks && site_is_inherited(blocks_find(address).site);
}

static void mark_members(void *scan, uintptr_t address) {
    if (!is_inherited(scan, address)) trace_members(scan, address);
}

static void start_from(struct sorting *sorting, uintptr_t address) {
    if (!(index_cell(&sorting->scan->index, address)->unvisited[0] & index_bit(address))) return;
    sorting->starts[sorting->start_count++] = address;
    trace_lost(sorting->scan, 0, address, NULL, NULL);
}

static void start_if_owner(void *context, uintptr_t address) {
    struct sorting *sorting = context;
    if (!(index_cell(&sorting->scan->index, address)->members & index_bit(address)) &&
        !is_inherited(sorting->scan, address))
        start_from(sorting, address);
}

static void list_member(void *context, uintptr_t address) {
    struct sorting *sorting = context;
    if (is_inherited(sorting->scan, address)) return;
    struct member *members =
        scratch_make_room(sorting->members, sorting->member_count, sizeof *members);
    if (!members) return;
    members[sorting->member_count++] =
        (struct member){address, site_at(blocks_find(address).site)->node};
    sorting->members = members;
}

static void find_starts(struct sorting *sorting) {
    const struct index *index = &sorting->scan->index;
    index_each_unvisited(index, 0, mark_members, sorting->scan);
    index_each_unvisited(index, 0, start_if_owner, sorting);
    index_each_unvisited(index, 0, list_member, sorting);
    SORT_BY(sorting->members, sorting->member_count, path)
    for (size_t i = 0; i < sorting->member_count; i++)
        start_from(sorting, sorting->members[i].address);
}

struct losses scan_losses(struct scan *scan) {
    struct sorting sorting = {.scan = scan};
    if (scan->own_blocks_left)
        sorting.starts = scratch_allocate(scan->index.count * sizeof(void *));
    if (sorting.starts) find_starts(&sorting);
    while (sorting.start_count) {
        sorting.direct = sorting.starts[--sorting.start_count];
        trace_lost(scan, 1, sorting.direct, count_lost, &sorting);
    }
    return sorting.losses;
}
