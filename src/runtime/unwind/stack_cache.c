#include "runtime/unwind/stack_cache.h"

#include <string.h>

#include "runtime/base/arena.h"

enum { LINES = 2048, MAX_WORDS = 1000 };

void stack_cache_forget(struct stack_cache *stack_cache) {
    if (stack_cache->lines_used) memset(stack_cache->slots, 0, sizeof stack_cache->slots);
    stack_cache->lines_used = 0;
}

/* When the memory is full it starts again, which also clears out stacks that are no longer used. */
static struct cached_stack *make_room(struct stack_cache *stack_cache, uint32_t lines) {
    if (!stack_cache->lines) stack_cache->lines = arena_allocate((size_t)LINES * CACHE_LINE);
    size_t first = stack_cache->lines_used + 1;
    if (stack_cache->lines && first + lines <= LINES)
        return (struct cached_stack *)(stack_cache->lines + first * CACHE_LINE);
    stack_cache_forget(stack_cache);
    return NULL;
}

struct cached_stack *stack_cache_add(struct stack_cache *stack_cache, const struct walker *walker,
                                     uint32_t tag, site_id site, struct site_counters *counters) {
    if (!walker->is_reusable) return NULL;
    const struct kept_frame *innermost = &walker->kept[walker->depth];
    uint32_t count = innermost->word_count;
    if (!count || count > MAX_WORDS) return NULL;
    size_t size = sizeof(struct cached_stack) + (count + 1) * sizeof(struct cached_word);
    uint32_t lines = (uint32_t)(round_up(size, CACHE_LINE) / CACHE_LINE);
    struct cached_stack *stack = make_room(stack_cache, lines);
    if (!stack) return NULL;

    struct frame_state state = innermost->state;
    *stack = (struct cached_stack){.key = stack_cache_key(state.ip, tag),
                                   .sp = state.sp,
                                   .fp = state.fp,
                                   .counters = counters,
                                   .site = site,
                                   .fp_matters = innermost->fp_matters};
    for (uint32_t i = 0; i < count; i++) {
        struct stack_word word = walker->words[count - 1 - i];
        uintptr_t index = ((uintptr_t)word.address - state.sp) / sizeof(uintptr_t);
        if (index > UINT16_MAX || word.value == STACK_CACHE_END) return NULL;
        stack->words[i] = (struct cached_word){word.value, (uint16_t)index};
    }
    stack->words[count] = (struct cached_word){STACK_CACHE_END, stack->words[0].index};
    *stack_cache_slot(stack_cache, stack_cache->insert_hash) =
        (uint16_t)(stack_cache->lines_used + 1);
    stack_cache->lines_used += lines;
    return stack;
}
