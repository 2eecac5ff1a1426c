/* stack_cache.h: a hash table from whole stacks to their sites, so that a common one needs no walk.
 *
 * The key is the innermost ip and sp with a small tag. An entry lists every stack word that its
 * walk depended on, and a lookup compares them with the live stack, so a hit is exactly what a walk
 * would find. The first word that differs is hashed to choose the next slot to probe.
 *
 * The table is seldom in the processor's first cache, so the chain of dependent loads is short: a
 * slot, then one line that points to the site counters. Context: one thread context. */
#pragma once
#include "runtime/profile/sites.h"
#include "runtime/unwind/walker.h"

enum { STACK_CACHE_SLOT_BITS = 11, STACK_CACHE_TRIES = 6, STACK_CACHE_TAG_BITS = 6 };

/* The value of the word that ends a stack's list. It never matches. */
#define STACK_CACHE_END UINTPTR_MAX
#define STACK_CACHE_HASH_MULTIPLIER 0x9e3779b1U

struct __attribute__((packed)) cached_word {
    uintptr_t value;
    uint16_t index; /* in words from sp */
};

struct cached_stack {
    uintptr_t key, sp, fp;
    struct site_counters *counters; /* the thread context's own, for the site */
    site_id site;
    uint16_t countdown; /* this and the next start at 0, and are the caller's to use */
    uint8_t level;
    bool fp_matters;
    struct cached_word words[]; /* innermost first */
};

struct stack_cache {
    char *lines;
    uint32_t lines_used;
    uint32_t insert_hash; /* the hash under which the stack that was last missed belongs */
    uint16_t slots[1 << STACK_CACHE_SLOT_BITS]; /* the line on which a stack starts, or 0 */
};

void stack_cache_forget(struct stack_cache *stack_cache);
/* Adds the walker's last walk, which stack_cache_find has just missed with this tag. NULL if it
 * cannot. */
struct cached_stack *stack_cache_add(struct stack_cache *stack_cache, const struct walker *walker,
                                     uint32_t tag, site_id site, struct site_counters *counters);
/* Aborts unless a full walk from `state` gives the path of this hit. Every hit comes here if the
 * build defines CAIRN_VERIFY_STACK_CACHE as 1. The log gets their count at each power of two. */
void stack_cache_verify(const struct cached_stack *stack, struct frame_state state);

ALWAYS_INLINE uint16_t *stack_cache_slot(struct stack_cache *stack_cache, uint32_t hash) {
    return &stack_cache->slots[hash >> (32 - STACK_CACHE_SLOT_BITS)];
}

ALWAYS_INLINE uintptr_t stack_cache_key(uintptr_t ip, uint32_t tag) {
    return (ip << STACK_CACHE_TAG_BITS) + tag;
}

ALWAYS_INLINE const struct cached_word *stack_cache_first_mismatch(const struct cached_word *word,
                                                                   const uintptr_t *live) {
    for (;; word += 8) {
#pragma GCC unroll 8
        for (int i = 0; i < 8; i++) {
            if (LIKELY(live[word[i].index] == word[i].value)) continue;
            word += i;
            __asm__("" : "+r"(word)); /* or each word would be loaded apart, to be kept */
            return word;
        }
    }
}

/* A lookup is a series of probes. Each that fails leaves the hash for the next. */
ALWAYS_INLINE uint32_t stack_cache_first_hash(uintptr_t key, uintptr_t sp) {
    return (uint32_t)(key + sp) * STACK_CACHE_HASH_MULTIPLIER;
}

/* NULL if the slot is empty. */
ALWAYS_INLINE struct cached_stack *stack_cache_candidate(struct stack_cache *stack_cache,
                                                         uint32_t hash) {
    size_t line = *stack_cache_slot(stack_cache, hash);
    if (UNLIKELY(!line)) return NULL;
    struct cached_stack *stack = (void *)(stack_cache->lines + line * CACHE_LINE);
    if (!stack) __builtin_unreachable();
    return stack;
}

ALWAYS_INLINE bool stack_cache_matches(const struct cached_stack *stack, uintptr_t key,
                                       struct frame_state state, uint32_t *hash) {
    if (LIKELY(stack->key == key && stack->sp == state.sp &&
               (LIKELY(!stack->fp_matters) || stack->fp == state.fp))) {
        const uintptr_t *live = (const uintptr_t *)state.sp;
        const struct cached_word *word = stack_cache_first_mismatch(stack->words, live);
        if (LIKELY(word->value == STACK_CACHE_END)) {
            if (CAIRN_VERIFY_STACK_CACHE) stack_cache_verify(stack, state);
            return true;
        }
        *hash += (uint32_t)live[word->index] + word->index;
    }
    *hash *= STACK_CACHE_HASH_MULTIPLIER;
    return false;
}

/* Continues a lookup, for at most so many probes. */
ALWAYS_INLINE struct cached_stack *stack_cache_search(struct stack_cache *stack_cache,
                                                      uintptr_t key, struct frame_state state,
                                                      uint32_t hash, int tries) {
    for (;;) {
        struct cached_stack *stack = stack_cache_candidate(stack_cache, hash);
        uint32_t tried = hash;
        if (stack && stack_cache_matches(stack, key, state, &hash)) return stack;
        if (!stack || !--tries) {
            stack_cache->insert_hash = tried;
            return NULL;
        }
    }
}

ALWAYS_INLINE struct cached_stack *stack_cache_find(struct stack_cache *stack_cache,
                                                    struct frame_state state, uint32_t tag) {
    uintptr_t key = stack_cache_key(state.ip, tag);
    return stack_cache_search(stack_cache, key, state, stack_cache_first_hash(key, state.sp),
                              STACK_CACHE_TRIES);
}
