/* arch.h: what the runtime must know of x86-64. Each architecture has a header of this name. */
#pragma once
#include "runtime/util/compiler.h"

enum {
    /* DWARF's register numbers. */
    ARCH_FRAME_REGISTER = 6,
    ARCH_STACK_REGISTER = 7,
    ARCH_REGISTER_COUNT = 17,

    ARCH_SMALLEST_PAGE = 4096,
    ARCH_LARGEST_PAGE = 4096,
    ARCH_ADDRESS_BITS = 47,
    ARCH_RED_ZONE = 128,
    ARCH_LONGEST_CALL = 8,
    ARCH_LONGEST_STUB = 16,
};

#include "runtime/arch/common.h"

#define ARCH_HAS_LINK_REGISTER false
#define ARCH_LINK_REGISTER 0

/* The state of the function that called the current one, as it will be after the return. */
#define ARCH_CALLER()                                                       \
    ((struct frame_state){.ip = (uintptr_t)__builtin_return_address(0),     \
                          .sp = (uintptr_t)__builtin_frame_address(0) + 16, \
                          .fp = *(const uintptr_t *)__builtin_frame_address(0)})

/* Its stack pointer alone, which needs no frame. */
#define ARCH_CALLER_SP() ((uintptr_t)__builtin_dwarf_cfa())

/* A guess at how far above sp the return address is, from the first epilogue in `size` readable
 * bytes of code; negative if there is none. */
ptrdiff_t arch_bytes_to_return_address(uintptr_t address, size_t size);

/* aarch64's header explains the rest of this one. */
ALWAYS_INLINE bool arch_read_frame(uintptr_t address, uintptr_t start, uintptr_t end,
                                   bool is_return, struct arch_frame *out) {
    (void)start, (void)is_return;
    ptrdiff_t bytes = arch_bytes_to_return_address(address, smaller(64 << 10, end - address));
    *out = (struct arch_frame){.size = bytes + 8, .return_at = bytes, .fp_at = -1};
    return bytes >= 0;
}

ALWAYS_INLINE uintptr_t arch_signal_stand_in(uintptr_t address, bool (*can_read)(uintptr_t)) {
    (void)address, (void)can_read;
    return 0;
}

/* A number below 64 that differs for each position of the highest bit. This is lzcnt where the
 * processor has it, and otherwise bsr, which is several times slower on AMD's. */
ALWAYS_INLINE uint32_t arch_order_code(uint64_t not_zero) {
    __asm__("rep bsr %0, %0" : "+r"(not_zero) : : "cc");
    if (not_zero > 63) __builtin_unreachable();
    return (uint32_t)not_zero;
}

ALWAYS_INLINE uintptr_t arch_code_address(uintptr_t saved) { return saved; }
ALWAYS_INLINE uintptr_t arch_untagged(uintptr_t pointer) { return pointer; }
ALWAYS_INLINE void arch_spin_pause(void) { __builtin_ia32_pause(); }

/* Atomic against this thread's signal handlers alone, and so without the bus lock's cost. */
ALWAYS_INLINE int64_t arch_local_fetch_add(int64_t *word, int64_t amount) {
    __asm__ volatile("xadd %0, %1" : "+r"(amount), "+m"(*word) : : "cc", "memory");
    return amount;
}

ALWAYS_INLINE bool arch_local_compare_swap(int64_t *word, int64_t *expected, int64_t value) {
    bool swapped;
    __asm__ volatile("cmpxchg %3, %1"
                     : "=@ccz"(swapped), "+m"(*word), "+a"(*expected)
                     : "r"(value)
                     : "memory");
    return swapped;
}
