/* Finding how much stack a function gives back as it returns. The search does not know where
 * instructions start, so it accepts only those that compilers and people put in epilogues. */
#include "arch.h"
#include "instructions.h"

enum { MARGIN = 20, MAX_FILLERS = 4 };
enum { POP_BX = 0x5b, POP_BP = 0x5d, RETURN = 0xc3, LEAVE = 0xc9, REX_W = 0x48, REX_B = 0x41 };

enum role { ROLE_NONE, ROLE_RELEASE, ROLE_POP, ROLE_FILLER };

/* Moves and arithmetic, which compilers schedule among the others. */
static bool is_filler(unsigned opcode) {
    return (opcode < 0x40 && (opcode & 7) < 4) || (opcode & ~3U) == 0x88 || opcode == 0x83 ||
           opcode == 0x85 || opcode == 0x8d || opcode == 0x63 || opcode == (ESCAPED | 0x28) ||
           (opcode & ~0xfU) == (ESCAPED | 0x40) || (opcode & ~0xfU) == (ESCAPED | 0x90) ||
           (opcode & ~9U) == (ESCAPED | 0xb6);
}

/* A release adds a constant to the stack pointer. */
static enum role decode(const uint8_t *at, struct instruction *out) {
    if (instruction_has_prefix((uintptr_t)at)) return ROLE_NONE;
    *out = instruction_at((uintptr_t)at);
    unsigned opcode = out->opcode;
    if (at[0] == REX_W && (opcode & ~2U) == 0x81 && out->effect == EFFECT_MOVES_SP &&
        out->amount > 0)
        return ROLE_RELEASE;
    if ((opcode & ~7U) == 0x58 && (out->length == 1 || at[0] == REX_B)) return ROLE_POP;
    bool loads_constant = (at[0] & ~7U) == 0xb8;
    return out->length && (loads_constant || is_filler(opcode)) ? ROLE_FILLER : ROLE_NONE;
}

/* What the instructions from `at` to a return give back; -1 if they are no epilogue. */
static ptrdiff_t read_epilogue(const uint8_t *at, const uint8_t *end) {
    ptrdiff_t bytes = 0;
    struct instruction instruction;
    for (int fillers = 0; at < end && *at != RETURN; at += instruction.length) {
        enum role role = decode(at, &instruction);
        if (role == ROLE_POP || (role == ROLE_RELEASE && !bytes))
            bytes += instruction.amount;
        else if (role != ROLE_FILLER || !bytes || fillers++ == MAX_FILLERS)
            return -1;
    }
    return at < end ? bytes : -1;
}

/* Calls on several branches often jump forward to one epilogue. */
static const uint8_t *past_jump(const uint8_t *at, const uint8_t *end) {
    const uint8_t *target =
        *at == 0xeb || *at == 0xe9 ? (const uint8_t *)instruction_at((uintptr_t)at).target : at;
    return target > at && target < end ? target : at;
}

ptrdiff_t arch_bytes_to_return_address(uintptr_t address, size_t size) {
    if (size <= MARGIN) return -1;
    const uint8_t *end = (const uint8_t *)address + size - MARGIN;
    const uint8_t *at = past_jump((const uint8_t *)address, end);
    ptrdiff_t bytes = read_epilogue(at, end);
    if (bytes >= 0) return bytes;
    ptrdiff_t arguments = 0; /* that were pushed for the call which returns here */
    for (struct instruction instruction; at < end; at += instruction.length) {
        enum role role = decode(at, &instruction);
        if (role != ROLE_RELEASE && role != ROLE_POP) break;
        arguments += instruction.amount;
    }
    /* Other pops, or a lone return, are more often parts of longer instructions. */
    static const bool can_start[256] = {
        [POP_BX] = true, [POP_BP] = true, [REX_B] = true, [REX_W] = true, [LEAVE] = true};
    for (; at < end; at++) {
        if (LIKELY(!can_start[at[0]])) continue;
        if (at[0] == LEAVE && at[1] == RETURN) break;
        if ((at[0] == REX_B && (at[1] & ~7U) != 0x58) || (at[0] == REX_W && (at[1] & ~2U) != 0x81))
            continue;
        if ((bytes = read_epilogue(at, end)) > 0) return arguments + bytes;
    }
    return -1;
}
