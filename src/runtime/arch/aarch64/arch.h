/* arch.h: what the runtime must know of aarch64. Each architecture has a header of this name. */
#pragma once
#include "runtime/util/compiler.h"

enum {
    /* DWARF's register numbers. Only a signal frame has a rule for the last, which is pc. */
    ARCH_FRAME_REGISTER = 29,
    ARCH_LINK_REGISTER = 30,
    ARCH_STACK_REGISTER = 31,
    ARCH_REGISTER_COUNT = 33,

    ARCH_SMALLEST_PAGE = 4 << 10,
    ARCH_LARGEST_PAGE = 64 << 10,
    /* Linux gives out higher addresses only to a program that asks for them. */
    ARCH_ADDRESS_BITS = 48,
    ARCH_RED_ZONE = 0,
    ARCH_LONGEST_CALL = 4,
    ARCH_LONGEST_STUB = 24,
};

#include "runtime/arch/common.h"

/* A call leaves the return address in a register, and the callee saves it where it likes. */
#define ARCH_HAS_LINK_REGISTER true

/* The caller's stack pointer, which needs no frame. clang's "CFA" is the frame pointer. */
#ifdef __clang__
#define ARCH_CALLER_SP() ((uintptr_t)__builtin_sponentry())
#else
#define ARCH_CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())
#endif

/* The state of the function that called the current one, as it will be after the return. */
#define ARCH_CALLER()                                                   \
    ((struct frame_state){.ip = (uintptr_t)__builtin_return_address(0), \
                          .sp = ARCH_CALLER_SP(),                       \
                          .fp = *(const uintptr_t *)__builtin_frame_address(0)})

/* A guess, from the readable code between `start` and `end`. `is_return`: the code at `address` has
 * just been returned to, so the link register is spent. */
bool arch_read_frame(uintptr_t address, uintptr_t start, uintptr_t end, bool is_return,
                     struct arch_frame *out);

/* The kernel's code for returning from a handler has no unwind entry, or one that loses a frame.
 * For an address to look up in that code, this gives one that has the right entry; otherwise 0. */
uintptr_t arch_signal_stand_in(uintptr_t address, bool (*can_read)(uintptr_t address));

ALWAYS_INLINE uint32_t arch_order_code(uint64_t not_zero) {
    return (uint32_t)__builtin_clzll(not_zero);
}

/* A saved return address without any signature, whose width only the processor knows. */
ALWAYS_INLINE uintptr_t arch_code_address(uintptr_t saved) {
    register uintptr_t link __asm__("x30") = saved;
    __asm__("hint #7" : "+r"(link)); /* xpaclri, which older processors pass over */
    return link;
}

/* The processor ignores a pointer's top byte, where programs and allocators may keep a tag. */
ALWAYS_INLINE uintptr_t arch_untagged(uintptr_t pointer) { return pointer & (UINTPTR_MAX >> 8); }

/* `yield` takes no time on a core that has one thread. */
ALWAYS_INLINE void arch_spin_pause(void) { __asm__ volatile("isb"); }

/* Atomic against this thread's signal handlers at least, and so without barriers. */
ALWAYS_INLINE int64_t arch_local_fetch_add(int64_t *word, int64_t amount) {
    return FETCH_ADD(*word, amount);
}

ALWAYS_INLINE bool arch_local_compare_swap(int64_t *word, int64_t *expected, int64_t value) {
    return __atomic_compare_exchange_n(word, expected, value, false, __ATOMIC_RELAXED,
                                       __ATOMIC_RELAXED);
}
