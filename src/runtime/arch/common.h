/* common.h: what is the same in every arch.h, which includes this after its constants. */
#pragma once
#include "runtime/util/compiler.h"

/* All that most frames need to find their caller. */
struct frame_state {
    uintptr_t ip, sp, fp;
};

struct registers {
    uintptr_t values[ARCH_REGISTER_COUNT];
    uintptr_t ip;
    uint64_t known; /* a bit for each of `values` */
};

/* The caller's registers, as they will be after this call returns. */
void arch_capture_registers(struct registers *out);
/* `top` is 16-byte aligned. Unwinders and debuggers can cross back to the first stack. */
void arch_call_on_stack(void (*function)(void *), void *argument, void *top);
/* Whether the ARCH_LONGEST_CALL bytes before an address, which must be readable, end in a call. */
bool arch_follows_call(uintptr_t address);
/* The same bytes' target, or with *is_slot the word that holds it; 0 if registers decide. */
uintptr_t arch_call_target(uintptr_t address, bool *is_slot);
/* The word through which the ARCH_LONGEST_STUB readable bytes at an address jump, or 0. */
uintptr_t arch_stub_slot(uintptr_t address);

/* A frame, as its function's epilogue shows it. Offsets are from sp, or else from fp. One of -1
 * means that the value is in its register. */
struct arch_frame {
    ptrdiff_t size, return_at, fp_at;
    bool is_from_fp;
};

/* Also the highest address. Each arch.h gives the number of bits. */
#define ARCH_ADDRESS_MASK (((uintptr_t)1 << ARCH_ADDRESS_BITS) - 1)
