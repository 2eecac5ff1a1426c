/* instructions.h: the x86-64 decoder. It gives an instruction's length, and what it does to the
 * flow of control, the stack pointer and the frame pointer. Context: any. */
#pragma once
#include "runtime/util/compiler.h"

enum { LONGEST_INSTRUCTION = 16 };
/* Added to an opcode that follows the byte 0x0f, or one of its longer escapes. */
enum { ESCAPED = 0x100, FURTHER_ESCAPED = 0x200 };

enum effect {
    EFFECT_NONE,
    EFFECT_UNKNOWN, /* it could not be decoded */
    EFFECT_MOVES_SP,
    EFFECT_LOSES_SP,
    EFFECT_PUSHES_FP,
    EFFECT_POPS_FP,
    EFFECT_FP_FROM_SP,
    EFFECT_SP_FROM_FP,
    EFFECT_LEAVES, /* EFFECT_SP_FROM_FP, and then EFFECT_POPS_FP */
    EFFECT_CALLS,  /* `target` is 0 if it is computed */
    EFFECT_JUMPS,  /* likewise */
    EFFECT_BRANCHES,
    EFFECT_RETURNS,
    EFFECT_JUMPS_AWAY, /* to another module's function, which may never return */
    EFFECT_TRAPS,
};

struct instruction {
    size_t length;
    unsigned opcode;
    enum effect effect;
    ptrdiff_t amount; /* what it adds to the stack pointer */
    uintptr_t target;
};

/* Both read up to twice LONGEST_INSTRUCTION bytes. */
struct instruction instruction_at(uintptr_t address);
bool instructions_return_from_signal(uintptr_t address);
/* Whether it starts with a prefix other than REX. If not, decoding it reads at most
 * LONGEST_INSTRUCTION bytes. */
bool instruction_has_prefix(uintptr_t address);
/* The length of a ModRM byte with the SIB byte and displacement that it calls for. */
size_t operand_length(uint8_t modrm, uint8_t sib);
