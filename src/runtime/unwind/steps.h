/* steps.h: the ways to step from a frame to its caller, which the fast and the slow walk share. */
#pragma once
#include "runtime/unwind/walker.h"

enum walk_end { WALK_CONTINUE, WALK_COMPLETE, WALK_PARTIAL, WALK_NO_ROOM, WALK_NEEDS_REGISTERS };

/* Makes room for one more fresh frame. Anything but WALK_GOES_ON ends the walk. */
enum walk_end walker_make_room(struct walker *walker);
/* Keeps the fresh frames as a whole stack that ended so, and returns its path. */
cairn_context walker_keep_all(struct walker *walker, enum walk_end end, bool is_reusable);
/* False unless the frame pointer leads to what could be a frame. */
bool follow_frame_pointer(struct walker *walker, struct frame_state *state,
                          struct fresh_frame *fresh);
/* Steps out of a frame that has no unwind information. WALK_NEEDS_REGISTERS asks for a scan. */
enum walk_end step_by_guess(struct walker *walker, struct frame_state *state,
                            struct fresh_frame *fresh);

/* With a link register, a frame goes on above its return address for a way that only its code or
 * its caller's frame pointer can tell. These two are for such frames with no unwind information. */

/* The caller's sp, given its ip and fp, and where the function at `ip` saved the return address. */
uintptr_t sp_of_caller(struct walker *walker, uintptr_t ip, uintptr_t return_word,
                       struct frame_state caller);
/* Steps registers[0] out of an interrupted function, which may have saved nothing. */
bool step_by_reading_ahead(struct walker *walker);

/* Steps registers[0] to its caller's. *is_return says how to take its ip, before and after. */
enum walk_end slow_step(struct walker *walker, bool *is_return, uint32_t *frame);
/* Walks from registers[0] with all the registers, leaving out the frames below `first_sp`. */
cairn_context slow_walk(struct walker *walker, bool is_return, uintptr_t first_sp);

ALWAYS_INLINE struct frame_state state_of(const struct registers *registers) {
    return (struct frame_state){registers->ip, registers->values[ARCH_STACK_REGISTER],
                                registers->values[ARCH_FRAME_REGISTER]};
}

ALWAYS_INLINE void registers_from_state(struct registers *registers, struct frame_state state) {
    registers->ip = state.ip;
    registers->values[ARCH_STACK_REGISTER] = state.sp;
    registers->values[ARCH_FRAME_REGISTER] = state.fp;
    registers->known = (uint64_t)1 << ARCH_STACK_REGISTER | (uint64_t)1 << ARCH_FRAME_REGISTER;
}

ALWAYS_INLINE enum walk_end step_by_rule(struct stack *stack, struct rule rule,
                                         struct frame_state *state, struct fresh_frame *fresh) {
    fresh->uses_fp = rule.kind != RULE_FROM_SP;
    uintptr_t cfa = (fresh->uses_fp ? state->fp : state->sp) + (uintptr_t)(intptr_t)rule.cfa_offset;
    uintptr_t fp_base = cfa;
    if (UNLIKELY(rule.kind == RULE_REALIGNED)) {
        uintptr_t cfa_word = cfa;
        if (!stack_read(stack, cfa_word, &cfa)) return WALK_PARTIAL;
        fresh->cfa_word = cfa_word;
        fp_base = state->fp;
    }
    uintptr_t return_word = cfa + (uintptr_t)(intptr_t)rule.return_offset;
    uintptr_t fp_word = fp_base + (uintptr_t)(intptr_t)rule.fp_offset;
    if (cfa <= state->sp || !stack_read(stack, return_word, &state->ip)) return WALK_PARTIAL;
    fresh->return_word = return_word;
    if (rule.restores_fp) {
        if (!stack_read(stack, fp_word, &state->fp)) return WALK_PARTIAL;
        fresh->fp_word = fp_word;
    }
    state->ip = arch_code_address(state->ip);
    state->sp = cfa;
    return state->ip ? WALK_CONTINUE : WALK_COMPLETE;
}
