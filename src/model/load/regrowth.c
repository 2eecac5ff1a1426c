#include "model/load/regrowth.h"

/* Of the frees of a growing container, a few find no successor, as after very many copies. */
static const double MIN_SHARE_OUTGROWN = 0.8;
static const double MAX_FALL_PER_RISE = 0.25;
/* A chain counts if something is left once so many steps are taken off each end. */
enum { CHAIN_END_STEPS = 2 };

/* What the samples say of the frees of one call path. They are not weighted: the early ones, which
 * are dense, tell best whether each free has a successor of its own. */
struct votes {
    double frees, outgrown;
    double rise, fall; /* in bytes */
};

enum node_flag {
    FREES_OUTGROWN = 1, /* nearly all that it frees has a larger successor */
    FREES_OWN = 2,      /* and the same code allocated both of some pair */
    GROWS_OWN = 4,      /* it allocates the larger of such pairs, or calls realloc */
    IS_REPLACED = 8,    /* these two are for finding chains */
    REPLACES = 16,
};

static void cast_votes(struct votes *votes, const struct timed_blocks_record *record) {
    double change = ((double)record->new_bytes - (double)record->bytes) / (double)record->count;
    votes->frees += record->samples;
    if (record->replacement == REPLACED_BY_NO_LARGER) votes->fall -= change * record->samples;
    if (record->replacement != REPLACED_BY_LARGER && record->replacement != REPLACED_BY_OTHER)
        return;
    votes->outgrown += record->samples;
    votes->rise += change * record->samples;
}

static void mark_growing_frees(const struct timed_blocks *all, size_t count, uint8_t *flags) {
    struct idmap ids = {0};
    struct votes *votes = xcalloc(count, sizeof *votes);
    for (size_t i = 0; i < count; i++)
        cast_votes(&votes[idmap_add(&ids, all[i].record->freed_at, ids.count)], all[i].record);
    for (size_t i = 0; i < count; i++) {
        const struct votes *own = &votes[idmap_find(&ids, all[i].record->freed_at)];
        if (own->outgrown >= MIN_SHARE_OUTGROWN * own->frees &&
            own->fall <= MAX_FALL_PER_RISE * own->rise)
            flags[all[i].record->freed_at] |= FREES_OUTGROWN;
    }
    free(votes);
    idmap_free(&ids);
}

/* A path that frees its own outgrown blocks somewhere else was only passing by this free. */
static bool is_doubtful(const struct timed_blocks *blocks, const uint8_t *flags) {
    const struct timed_blocks_record *record = blocks->record;
    return record->replacement == REPLACED_BY_OTHER && flags[record->freed_at] & FREES_OUTGROWN &&
           !(flags[record->replaced_at] & GROWS_OWN);
}

/* Keeps in `is_regrown` the steps that follow one that has it and are followed by one; or with
 * `either`, adds those of which one is true. */
static void keep_linked(struct timed_blocks **steps, size_t count, uint8_t *flags, bool either) {
    for (size_t i = 0; i < count; i++) {
        flags[steps[i]->node] &= ~(IS_REPLACED | REPLACES);
        flags[steps[i]->record->replaced_at] &= ~(IS_REPLACED | REPLACES);
    }
    for (size_t i = 0; i < count; i++) {
        if (!steps[i]->is_regrown) continue;
        flags[steps[i]->node] |= IS_REPLACED;
        flags[steps[i]->record->replaced_at] |= REPLACES;
    }
    for (size_t i = 0; i < count; i++) {
        bool follows = flags[steps[i]->node] & REPLACES;
        bool is_followed = flags[steps[i]->record->replaced_at] & IS_REPLACED;
        steps[i]->is_regrown = either ? follows || is_followed : follows && is_followed;
    }
}

/* A compiler that inlines or unrolls the code that grows a buffer leaves copies that replace one
 * another's blocks, in a cycle or a long chain. A step or two that make a larger result from an
 * input, and free the input, are something else. */
static void mark_chains(struct timed_blocks *all, size_t count, uint8_t *flags) {
    VEC(struct timed_blocks *) steps = {0};
    for (size_t i = 0; i < count; i++)
        if (is_doubtful(&all[i], flags)) VEC_PUSH(steps, &all[i]);
    VEC_EACH(step, steps) (*step)->is_regrown = true;
    for (int round = 0; round < 2 * CHAIN_END_STEPS; round++)
        keep_linked(steps.items, steps.count, flags, round >= CHAIN_END_STEPS);
    VEC_FREE(steps);
}

void regrowth_judge(struct timed_blocks *all, size_t count, size_t node_count) {
    uint8_t *flags = xcalloc(node_count, sizeof *flags);
    mark_growing_frees(all, count, flags);
    for (struct timed_blocks *blocks = all; blocks < all + count; blocks++) {
        const struct timed_blocks_record *record = blocks->record;
        blocks->is_regrown =
            record->replacement == REPLACED_BY_REALLOC ||
            (record->replacement == REPLACED_BY_LARGER && flags[record->freed_at] & FREES_OUTGROWN);
        if (!blocks->is_regrown) continue;
        flags[record->freed_at] |= FREES_OWN;
        flags[record->replaced_at] |= GROWS_OWN;
    }
    mark_chains(all, count, flags);
    /* A buffer's first block may come from other code, and its last doubling from another line. */
    for (struct timed_blocks *blocks = all; blocks < all + count; blocks++) {
        const struct timed_blocks_record *record = blocks->record;
        if (record->replacement == REPLACED_BY_OTHER)
            blocks->is_regrown |= flags[record->freed_at] & FREES_OWN ||
                                  (is_doubtful(blocks, flags) && flags[blocks->node] & GROWS_OWN &&
                                   record->new_bytes == 2 * record->bytes);
    }
    free(flags);
}
