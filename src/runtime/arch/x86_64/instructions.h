/* instructions.h: what an instruction does to the flow of control, the stack pointer and the frame
 * pointer. A file named after each processor supplies this. Pure. */
#pragma once
#include "runtime/util/compiler.h"

enum { LONGEST_INSTRUCTION = 16 };

enum effect {
    EFFECT_NONE,
    EFFECT_UNKNOWN, /* it could not be decoded */
    EFFECT_MOVES_SP,
    EFFECT_LOSES_SP,
    EFFECT_PUSHES_FP,
    EFFECT_POPS_FP,
    EFFECT_FP_FROM_SP,
    EFFECT_SP_FROM_FP,
    EFFECT_LEAVES, /* the last, and then pops the frame pointer */
    EFFECT_CALLS,  /* `target` is 0 if it is computed */
    EFFECT_JUMPS,  /* the same */
    EFFECT_BRANCHES,
    EFFECT_RETURNS,
    EFFECT_JUMPS_AWAY, /* to another module's function, which may never return */
    EFFECT_TRAPS,
};

struct instruction {
    size_t length;
    enum effect effect;
    ptrdiff_t amount; /* what it adds to the stack pointer */
    uintptr_t target;
};

/* Both read up to twice LONGEST_INSTRUCTION bytes. */
struct instruction instruction_at(uintptr_t address);
bool instructions_return_from_signal(uintptr_t address);
