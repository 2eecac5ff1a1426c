/* stack_cache.h: whole stacks that keep coming back, recognised without a walk.
 *
 * The innermost ip and sp and a small tag nearly identify a stack, so they select a remembered
 * one, and every word that its walk relied on is compared in place. Where one differs, that word
 * selects the next candidate. A hit is exactly what a walk would have found.
 *
 * The program has usually pushed all this out of the first cache, so the layout keeps the chain of
 * dependent loads short: a small table of slots, then one line that leads straight to the tally.
 * Context: one lane. */
#pragma once
#include "runtime/profile/sites.h"
#include "runtime/unwind/walker.h"

enum { RECALL_SLOT_BITS = 11, RECALL_TRIES = 6, RECALL_TAG_BITS = 6 };

/* The value of the check that ends a stack's list, and never holds. */
#define RECALL_END UINTPTR_MAX
#define RECALL_SCATTER 0x9e3779b1U

struct __attribute__((packed)) recalled_check {
    uintptr_t value;
    uint16_t index; /* in words from sp */
};

struct recalled_stack {
    uintptr_t key, sp, fp;
    struct tally *tally; /* the lane's own, for the site */
    site_id site;
    bool fp_matters;
    struct recalled_check checks[]; /* innermost first */
};

struct recall {
    char *lines;
    uint32_t lines_used;
    uint32_t vacancy; /* the hash under which the stack that was last missed belongs */
    uint16_t slots[1 << RECALL_SLOT_BITS]; /* the line on which a stack starts, or 0 */
};

void recall_forget(struct recall *recall);
/* Remembers the walker's last walk if it can. recall_find has just missed it, with this tag. */
void recall_add(struct recall *recall, const struct walker *walker, uint32_t tag, site_id site,
                struct tally *tally);

ALWAYS_INLINE uint16_t *recall_slot(struct recall *recall, uint32_t hash) {
    return &recall->slots[hash >> (32 - RECALL_SLOT_BITS)];
}

ALWAYS_INLINE uintptr_t recall_key(uintptr_t ip, uint32_t tag) {
    return (ip << RECALL_TAG_BITS) + tag;
}

ALWAYS_INLINE const struct recalled_check *
recall_first_difference(const struct recalled_check *check, const uintptr_t *words) {
    for (;; check += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            if (LIKELY(words[check[i].index] == check[i].value)) continue;
            check += i;
            __asm__("" : "+r"(check)); /* or each word would be loaded apart, to be kept */
            return check;
        }
    }
}

/* A search is a series of tries, each under a hash that the last one leaves. */
ALWAYS_INLINE uint32_t recall_first_hash(uintptr_t key, uintptr_t sp) {
    return (uint32_t)(key + sp) * RECALL_SCATTER;
}

/* NULL if the slot is empty. */
ALWAYS_INLINE const struct recalled_stack *recall_candidate(struct recall *recall, uint32_t hash) {
    size_t line = *recall_slot(recall, hash);
    if (UNLIKELY(!line)) return NULL;
    const struct recalled_stack *stack = (void *)(recall->lines + line * CACHE_LINE);
    if (!stack) __builtin_unreachable();
    return stack;
}

ALWAYS_INLINE bool recall_matches(const struct recalled_stack *stack, uintptr_t key,
                                  struct frame_state state, uint32_t *hash) {
    if (LIKELY(stack->key == key && stack->sp == state.sp &&
               (LIKELY(!stack->fp_matters) || stack->fp == state.fp))) {
        const uintptr_t *words = (const uintptr_t *)state.sp;
        const struct recalled_check *check = recall_first_difference(stack->checks, words);
        if (LIKELY(check->value == RECALL_END)) return true;
        *hash += (uint32_t)words[check->index] + check->index;
    }
    *hash *= RECALL_SCATTER;
    return false;
}

/* Goes on with a search, for at most so many tries. */
ALWAYS_INLINE const struct recalled_stack *recall_search(struct recall *recall, uintptr_t key,
                                                         struct frame_state state, uint32_t hash,
                                                         int tries) {
    for (;;) {
        const struct recalled_stack *stack = recall_candidate(recall, hash);
        uint32_t tried = hash;
        if (stack && recall_matches(stack, key, state, &hash)) return stack;
        if (!stack || !--tries) {
            recall->vacancy = tried;
            return NULL;
        }
    }
}

ALWAYS_INLINE const struct recalled_stack *recall_find(struct recall *recall,
                                                       struct frame_state state, uint32_t tag) {
    uintptr_t key = recall_key(state.ip, tag);
    return recall_search(recall, key, state, recall_first_hash(key, state.sp), RECALL_TRIES);
}
