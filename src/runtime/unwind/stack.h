/* stack.h: which words a walk may read. The thread's own stack is read directly. Anything else,
 * such as a coroutine's stack or a junk frame pointer's target, is probed, for one walk at a time.
 * Context: one thread context. */
#pragma once
#include "runtime/os/modules.h"

enum { STACK_ALIGNMENT = 16 };

struct stack {
    struct address_range trusted; /* in this walk */
    uintptr_t probed_page;        /* in this walk */
    uint32_t probes;              /* reads outside `trusted` in this walk */
    uintptr_t low, top;           /* all between is the thread's own stack */
    uintptr_t floor;              /* nothing below is */
};

void stack_move_to_this_thread(struct stack *stack);
void stack_extend_to(struct stack *stack, uintptr_t sp);
bool stack_probe(struct stack *stack, uintptr_t address);

ALWAYS_INLINE bool stack_holds(const struct stack *stack, uintptr_t address) {
    return address >= stack->low && address < stack->top;
}

/* At the start of a walk, and where it changes stack. */
ALWAYS_INLINE void stack_walk_from(struct stack *stack, uintptr_t sp) {
    if (UNLIKELY(sp < stack->low)) stack_extend_to(stack, sp);
    stack->trusted = (struct address_range){sp, stack_holds(stack, sp) ? stack->top - sp : 0};
    stack->probed_page = 0;
    stack->probes = 0;
}

ALWAYS_INLINE bool stack_read(struct stack *stack, uintptr_t address, uintptr_t *out) {
    if (UNLIKELY(address % sizeof *out || !range_holds(stack->trusted, address)) &&
        !stack_probe(stack, address))
        return false;
    *out = *(const uintptr_t *)address;
    return true;
}
