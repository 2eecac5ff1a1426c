/* The slow walk tracks every register and caches nothing. It is for the rare stacks that hold a
 * signal frame or a complex rule, and for the first step out of an interrupted instruction. */
#include "runtime/unwind/calls.h"
#include "runtime/unwind/scan.h"

enum { MAX_SIGNAL_FRAMES = 256 }; /* only these can lead a walk round in a circle */

static bool read_word(void *stack, uintptr_t address, uintptr_t *out) {
    return stack_read(stack, address, out);
}

static enum walk_end guess(struct walker *walker) {
    struct registers *registers = &walker->registers[0];
    struct frame_state state = state_of(registers);
    struct fresh_frame unused;
    if (!(registers->known >> ARCH_FRAME_REGISTER & 1))
        state.fp = registers->values[ARCH_FRAME_REGISTER] = 0;
    enum walk_end end = step_by_guess(walker, &state, &unused);
    if (end == WALK_CONTINUE) registers_from_state(registers, state);
    return end;
}

static enum walk_end step_by_derived_rule(struct walker *walker, struct rule rule) {
    struct frame_state state = state_of(&walker->registers[0]);
    struct fresh_frame unused;
    enum walk_end end = step_by_rule(&walker->stack, rule, &state, &unused);
    if (end != WALK_PARTIAL) registers_from_state(&walker->registers[0], state);
    return end;
}

/* The path shows where a scan was needed, as the frames outside that are less certain. */
static enum walk_end scan(struct walker *walker) {
    uint32_t marker = 0;
    enum walk_end end = step_by_scan(walker, &marker);
    if (!marker || (end = walker_make_room(walker)) != WALK_CONTINUE) return end;
    uintptr_t sp = walker->registers[0].values[ARCH_STACK_REGISTER] - sizeof sp;
    walker->fresh[walker->fresh_count++] = (struct fresh_frame){.state.sp = sp, .frame = marker};
    return end;
}

enum walk_end slow_step(struct walker *walker, bool *is_return, uint32_t *frame) {
    struct registers *callee = &walker->registers[0];
    struct registers *caller = &walker->registers[1];
    const struct code_frame *code = code_frame_at(&walker->machine, callee->ip, *is_return);
    if (!code) return WALK_NO_ROOM;
    *frame = code->id;
    bool was_return = *is_return;
    *is_return = true;
    if (code->rule.kind == RULE_OUTERMOST) return WALK_COMPLETE;
    if (code->rule.is_derived) return step_by_derived_rule(walker, code->rule);
    if (code->rule.kind == RULE_GUESS)
        return !was_return && step_by_reading_ahead(walker) ? WALK_CONTINUE : guess(walker);

    uintptr_t address = address_to_look_up(callee->ip, was_return);
    const struct module *module = module_at(address);
    struct cfi_entry entry;
    if (!module || find_entry(module, &address, &entry) != CFI_FOUND ||
        !cfi_run(&walker->machine, &entry, address) ||
        !cfi_step(&walker->machine, &entry, &(struct cfi_memory){read_word, &walker->stack}, callee,
                  caller))
        return WALK_PARTIAL;
    uintptr_t old_sp = callee->values[ARCH_STACK_REGISTER];
    uintptr_t sp = caller->values[ARCH_STACK_REGISTER];
    bool is_unsaved = walker->machine.row.registers[entry.return_register].kind == CFI_SAME;
    if (is_unsaved && was_return && caller->ip == callee->ip) return WALK_PARTIAL;
    *callee = *caller;
    if (entry.is_signal_frame) {
        *is_return = false;
        if (!walker->signal_sp) walker->signal_sp = old_sp;
        stack_walk_from(&walker->stack, sp);
        return WALK_CONTINUE;
    }
    if (!callee->ip) return WALK_COMPLETE;
    /* A function may have no frame yet, or none at all if a register holds its return address. */
    return sp > old_sp || (sp == old_sp && (!was_return || is_unsaved)) ? WALK_CONTINUE
                                                                        : WALK_PARTIAL;
}

cairn_context slow_walk(struct walker *walker, bool is_return, uintptr_t first_sp) {
    walker->fresh_count = 0;
    stack_walk_from(&walker->stack, walker->registers[0].values[ARCH_STACK_REGISTER]);
    enum walk_end end;
    for (int signal_frames = 0; (end = walker_make_room(walker)) == WALK_CONTINUE;) {
        struct fresh_frame *fresh = &walker->fresh[walker->fresh_count];
        *fresh = (struct fresh_frame){.state = state_of(&walker->registers[0])};
        if (walker->fresh_count || fresh->state.sp >= first_sp) walker->fresh_count++;
        end = slow_step(walker, &is_return, &fresh->frame);
        if (end == WALK_NEEDS_REGISTERS) end = scan(walker);
        if (!is_return && ++signal_frames > MAX_SIGNAL_FRAMES) end = WALK_PARTIAL;
        if (end != WALK_CONTINUE) break;
    }
    return walker_keep_all(walker, end, false);
}
