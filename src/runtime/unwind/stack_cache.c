#include "runtime/unwind/stack_cache.h"

#include <string.h>

#include "runtime/core/arena.h"

enum { LINES = 2048, MOST_CHECKS = 1000 };

void recall_forget(struct recall *recall) {
    if (recall->lines_used) memset(recall->slots, 0, sizeof recall->slots);
    recall->lines_used = 0;
}

/* When the memory is full it starts again, which also clears out stacks that are no longer used. */
static struct recalled_stack *make_room(struct recall *recall, uint32_t lines) {
    if (!recall->lines) recall->lines = arena_allocate((size_t)LINES * CACHE_LINE);
    size_t first = recall->lines_used + 1;
    if (recall->lines && first + lines <= LINES)
        return (struct recalled_stack *)(recall->lines + first * CACHE_LINE);
    recall_forget(recall);
    return NULL;
}

void recall_add(struct recall *recall, const struct walker *walker, uint32_t tag, site_id site,
                struct tally *tally) {
    if (!walker->is_reusable) return;
    const struct kept_frame *innermost = &walker->kept[walker->depth];
    uint32_t count = innermost->check_count;
    if (!count || count > MOST_CHECKS) return;
    size_t size = sizeof(struct recalled_stack) + (count + 1) * sizeof(struct recalled_check);
    uint32_t lines = (uint32_t)(round_up(size, CACHE_LINE) / CACHE_LINE);
    struct recalled_stack *stack = make_room(recall, lines);
    if (!stack) return;

    struct frame_state state = innermost->state;
    *stack = (struct recalled_stack){.key = recall_key(state.ip, tag),
                                     .sp = state.sp,
                                     .fp = state.fp,
                                     .tally = tally,
                                     .site = site,
                                     .fp_matters = innermost->fp_matters};
    for (uint32_t i = 0; i < count; i++) {
        struct check check = walker->checks[count - 1 - i];
        uintptr_t index = ((uintptr_t)check.word - state.sp) / sizeof(uintptr_t);
        if (index > UINT16_MAX || check.value == RECALL_END) return;
        stack->checks[i] = (struct recalled_check){check.value, (uint16_t)index};
    }
    stack->checks[count] = (struct recalled_check){RECALL_END, stack->checks[0].index};
    *recall_slot(recall, recall->vacancy) = (uint16_t)(recall->lines_used + 1);
    recall->lines_used += lines;
}
