/* arch.h: x86-64, as Windows' calling convention changes it. */
#pragma once
#include "runtime/arch/x86_64/arch.h"

/* A frame pointer may point anywhere in its frame here, but the caller's is always saved first. */
#undef ARCH_CALLER
#define ARCH_CALLER()                                                   \
    ((struct frame_state){.ip = (uintptr_t)__builtin_return_address(0), \
                          .sp = ARCH_CALLER_SP(),                       \
                          .fp = arch_saved_fp(__builtin_frame_address(0), ARCH_CALLER_SP())})

ALWAYS_INLINE uintptr_t arch_saved_fp(const void *own_fp, uintptr_t caller_sp) {
    __asm__("" : "+r"(caller_sp) : "r"(own_fp));
    return ((const uintptr_t *)caller_sp)[-2];
}

/* Offsets in a thread's environment block. */
enum { ARCH_TEB_SELF = 0x30, ARCH_TEB_LAST_ERROR = 0x68, ARCH_TEB_SLOTS = 0x1480 };

ALWAYS_INLINE void *arch_teb_word(uintptr_t offset) {
    void *word;
    __asm__ volatile("mov %%gs:(%1), %0" : "=r"(word) : "r"(offset));
    return word;
}

/* DWARF's number for a register that Windows numbers as instructions do. */
ALWAYS_INLINE unsigned arch_dwarf_register(unsigned number) {
    static const uint8_t first_eight[] = {0, 2, 1, 3, 7, 6, 4, 5};
    return number < COUNT_OF(first_eight) ? first_eight[number] : number;
}

enum { ARCH_RETURN_REGISTER = 16 };

/* A jump to anywhere. */
struct arch_jump {
    uint8_t code[8];
    const void *target;
};

ALWAYS_INLINE struct arch_jump arch_jump_to(const void *target) {
    return (struct arch_jump){{0xff, 0x25, 2, 0, 0, 0, 0xcc, 0xcc}, target};
}

/* Calls `function`, and arch_on_abandoned_call if an exception or a long jump leaves it. */
uintptr_t arch_call_watched(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e,
                            const void *function);
extern void (*arch_on_abandoned_call)(void);
