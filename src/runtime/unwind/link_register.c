/* Frames that have no unwind information, on processors whose calls push nothing. Import stubs,
 * the vDSO and leaves in assembly are the usual ones. */
#include "runtime/unwind/calls.h"
#include "runtime/unwind/steps.h"

enum { WORD = sizeof(uintptr_t), MAX_FRAME = 1 << 20 };

static bool read_frame(uintptr_t ip, bool is_return, struct arch_frame *out) {
    struct address_range code = os_code_around(ip);
    return range_holds(code, ip) &&
           arch_read_frame(ip, code.start, code.start + code.size, is_return, out);
}

/* A function that saves fp and the return address side by side points fp at them. */
static uintptr_t sp_by_frame_pointer(struct walker *walker, struct frame_state state) {
    const struct code_frame *code =
        has_call_frame_entry(state.ip - 1) ? code_frame_at(&walker->machine, state.ip, true) : NULL;
    if (!code || code->rule.kind != RULE_FROM_SP || !code->rule.restores_fp ||
        code->rule.return_offset != code->rule.fp_offset + WORD)
        return 0;
    return state.fp - (uintptr_t)((intptr_t)code->rule.fp_offset + code->rule.cfa_offset);
}

uintptr_t sp_of_caller(struct walker *walker, uintptr_t ip, uintptr_t return_word,
                       struct frame_state caller) {
    uintptr_t lowest = return_word + WORD;
    if (!ARCH_HAS_LINK_REGISTER) return lowest;
    struct arch_frame frame;
    if (read_frame(ip, true, &frame))
        return return_word + (uintptr_t)(frame.size - frame.return_at);
    uintptr_t sp = sp_by_frame_pointer(walker, caller);
    bool is_plausible = sp - lowest < MAX_FRAME && sp % STACK_ALIGNMENT == 0;
    return is_plausible ? sp : round_up(lowest, STACK_ALIGNMENT);
}

bool step_by_reading_ahead(struct walker *walker) {
    if (!ARCH_HAS_LINK_REGISTER) return false;
    struct registers *registers = &walker->registers[0];
    struct arch_frame frame;
    if (!read_frame(registers->ip, false, &frame)) return false;
    struct frame_state state = state_of(registers);
    uintptr_t base = frame.is_from_fp ? state.fp : state.sp;
    struct frame_state caller = {registers->values[ARCH_LINK_REGISTER],
                                 base + (uintptr_t)frame.size, state.fp};
    struct stack *stack = &walker->stack;
    if (caller.sp < state.sp ||
        (frame.return_at >= 0 &&
         !stack_read(stack, base + (uintptr_t)frame.return_at, &caller.ip)) ||
        (frame.fp_at >= 0 && !stack_read(stack, base + (uintptr_t)frame.fp_at, &caller.fp)))
        return false;
    caller.ip = arch_code_address(caller.ip);
    if (!follows_call(caller.ip)) return false;
    registers_from_state(registers, caller);
    return true;
}
