#include "runtime/sources/heap/lifetimes/replacement.h"

#include "runtime/profile/call_tree.h"

enum {
    MAX_CANDIDATES = 24,
    MAX_FRAMES_APART = 32, /* of both paths together; unoptimised containers nest deeply */
    MAX_FAILURES = 8,      /* in a row, after which a free's call path is given up */
    /* Copying a block's elements is taken to need at most so many allocations. */
    COPIES_AT_LEAST = 64,
    COPIES_PER_BYTE = 2,
};

struct candidate {
    struct successor block;
    uint32_t slot;
    unsigned free_frames; /* those of the free's path that are not in this block's */
};

/* Fills `slots` with the latest recent blocks that were born after `earliest`, latest first. */
static size_t list_recent(const struct allocation_clock *clock, uint64_t earliest, uint8_t *slots) {
    size_t count = 0;
    for (size_t slot = 0; slot < RECENT_SITES; slot++) {
        uint64_t birth = clock->recent[slot].birth;
        if (birth <= earliest) continue;
        size_t at = count;
        for (; at && clock->recent[slots[at - 1]].birth < birth; at--) slots[at] = slots[at - 1];
        slots[at] = (uint8_t)slot;
        count += count < MAX_CANDIDATES;
    }
    return count;
}

/* Climbs to where the candidate's path meets the free's. The code is the same if the frames below
 * there also end the old block's path, whichever line called them. False if it is no replacement.
 */
static bool judge(struct candidate *candidate, cairn_context old_path, uint64_t old_size,
                  cairn_context freed_at) {
    bool is_larger = candidate->block.size > old_size;
    bool is_same_code = true;
    cairn_context path = candidate->block.path;
    for (unsigned steps = 0; path != freed_at; steps++) {
        if (steps == MAX_FRAMES_APART) return false;
        if (freed_at > path) {
            freed_at = call_tree_parent(freed_at);
            candidate->free_frames++;
            continue;
        }
        is_same_code = is_same_code && call_tree_frame(path) == call_tree_frame(old_path);
        if (!is_same_code && !is_larger) return false;
        if (is_same_code) old_path = call_tree_parent(old_path);
        path = call_tree_parent(path);
    }
    candidate->block.kind = !is_same_code ? REPLACED_BY_OTHER
                            : is_larger   ? REPLACED_BY_LARGER
                                          : REPLACED_BY_NO_LARGER;
    return path != candidate->block.path;
}

/* `best` is the later of the two. */
static bool is_better(const struct candidate *other, const struct candidate *best) {
    if (!best->block.kind) return true;
    if (other->free_frames != best->free_frames) return other->free_frames < best->free_frames;
    return best->block.kind == REPLACED_BY_OTHER &&
           (other->block.kind != REPLACED_BY_OTHER ||
            (other->block.path != best->block.path && other->block.size > best->block.size));
}

static struct candidate search(struct thread_context *tc, struct block old, uint64_t birth,
                               cairn_context freed_at) {
    const struct allocation_clock *clock = heap_clock(tc);
    uint64_t reach = smaller(clock->now, COPIES_AT_LEAST + COPIES_PER_BYTE * old.size);
    uint8_t slots[MAX_CANDIDATES + 1];
    size_t count = list_recent(clock, larger(birth, clock->now - reach), slots);
    cairn_context old_path = site_at(old.site)->node;
    struct candidate best = {0};
    for (size_t i = 0; i < count; i++) {
        /* It may have been freed, and its address given to any thread. */
        struct block block = blocks_find(clock->recent[slots[i]].address);
        if (!block.site || block.site % RECENT_SITES != slots[i] ||
            !site_counters_find(&tc->site_table, block.site))
            continue;
        struct candidate candidate = {{.path = site_at(block.site)->node, .size = block.size},
                                      .slot = slots[i]};
        if (judge(&candidate, old_path, old.size, freed_at) && is_better(&candidate, &best))
            best = candidate;
    }
    return best;
}

struct successor replacement_find(struct thread_context *tc, struct replacement_memory *memory,
                                  struct block old, uint64_t birth, cairn_context freed_at) {
    __auto_type failures = &memory->failures[freed_at % COUNT_OF(memory->failures)];
    if (failures->freed_at != freed_at) failures->count = 0;
    failures->freed_at = freed_at;
    if (failures->count == MAX_FAILURES) return (struct successor){0};
    struct candidate best = search(tc, old, birth, freed_at);
    uint64_t new_birth = heap_clock(tc)->recent[best.slot].birth;
    if (!best.block.kind || memory->taken[best.slot] == new_birth) {
        failures->count++;
        return (struct successor){0};
    }
    failures->count = 0;
    memory->taken[best.slot] = new_birth;
    return best.block;
}
