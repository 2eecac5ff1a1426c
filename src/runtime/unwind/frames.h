/* frames.h: a cache from code addresses to their frames in the profile and their unwind rules, so
 * that call-frame information is interpreted once for each address in the whole process.
 * Context: any, lock-free. A module's entries form hash tries that only grow. An entry is complete
 * before a compare-and-swap (release) links it, and readers load links with acquire. */
#pragma once
#include "runtime/unwind/modules.h"

/* How to find the canonical frame address, which is the caller's stack pointer. */
enum rule_kind {
    RULE_FROM_SP,   /* sp + cfa_offset */
    RULE_FROM_FP,   /* fp + cfa_offset */
    RULE_REALIGNED, /* loaded from fp + cfa_offset; `fp_offset` also counts from fp */
    RULE_GUESS,     /* no information: follow the frame pointer, if that is plausible */
    RULE_OUTERMOST,
    RULE_COMPLEX, /* needs all the registers: signal frames, hand-written code */
};

struct rule {
    int32_t cfa_offset;
    int32_t return_offset; /* from the CFA */
    int32_t fp_offset;     /* from the CFA */
    uint8_t kind;
    bool restores_fp;
    bool is_derived; /* from the instructions: there is no entry to fall back on */
};

struct code_frame {
    uintptr_t key;
    struct code_frame *children[2];
    uint32_t id;
    struct rule rule;
};

/* The address whose rule and name apply. A call can be a function's last instruction, so that its
 * return address already belongs to the next function. */
ALWAYS_INLINE uintptr_t address_to_look_up(uintptr_t ip, bool is_return) { return ip - is_return; }

/* NULL if there is no room. */
const struct code_frame *code_frame_at(struct cfi_machine *machine, uintptr_t ip, bool is_return);
