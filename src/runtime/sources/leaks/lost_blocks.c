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

struct classifier {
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
    struct classifier *classifier = context;
    struct losses *losses = &classifier->losses;
    if (address == classifier->direct) classifier->owner = block.site;
    if (site_is_inherited(block.site) || (2 * losses->count >= losses->capacity && !grow(losses)))
        return;
    struct loss key = {.site = block.site,
                       .owner = classifier->owner,
                       .is_indirect = address != classifier->direct};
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
    if (!is_inherited(scan, address)) follow_members(scan, address);
}

static void start_from(struct classifier *classifier, uintptr_t address) {
    if (!(index_cell(&classifier->scan->index, address)->unvisited[0] & index_bit(address))) return;
    classifier->starts[classifier->start_count++] = address;
    follow_lost(classifier->scan, 0, address, NULL, NULL);
}

static void start_if_owner(void *context, uintptr_t address) {
    struct classifier *classifier = context;
    if (!(index_cell(&classifier->scan->index, address)->members & index_bit(address)) &&
        !is_inherited(classifier->scan, address))
        start_from(classifier, address);
}

static void list_member(void *context, uintptr_t address) {
    struct classifier *classifier = context;
    if (is_inherited(classifier->scan, address)) return;
    struct member *members =
        scratch_make_room(classifier->members, classifier->member_count, sizeof *members);
    if (!members) return;
    members[classifier->member_count++] =
        (struct member){address, site_at(blocks_find(address).site)->node};
    classifier->members = members;
}

static void find_starts(struct classifier *classifier) {
    const struct index *index = &classifier->scan->index;
    index_each_unvisited(index, 0, mark_members, classifier->scan);
    index_each_unvisited(index, 0, start_if_owner, classifier);
    index_each_unvisited(index, 0, list_member, classifier);
    SORT_BY(classifier->members, classifier->member_count, path)
    for (size_t i = 0; i < classifier->member_count; i++)
        start_from(classifier, classifier->members[i].address);
}

struct losses scan_losses(struct scan *scan) {
    struct classifier classifier = {.scan = scan};
    if (scan->own_blocks_left)
        classifier.starts = scratch_allocate(scan->index.count * sizeof(void *));
    if (classifier.starts) find_starts(&classifier);
    while (classifier.start_count) {
        classifier.direct = classifier.starts[--classifier.start_count];
        follow_lost(scan, 1, classifier.direct, count_lost, &classifier);
    }
    return classifier.losses;
}
