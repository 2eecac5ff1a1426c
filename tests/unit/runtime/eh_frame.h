/* eh_frame.h: call-frame information written by hand, for functions that exist only as addresses,
 * and stacks of such functions laid out word by word. */
#pragma once
#include "runtime/unwind/cfi.h"

/* The numbers are the DWARF standard's, and deliberately not taken from the code under test. */
enum {
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_def_cfa_sf = 0x12,
    DW_CFA_def_cfa_offset_sf = 0x13,
    DW_CFA_val_offset = 0x14,
    DW_CFA_val_expression = 0x16,
    DW_CFA_GNU_args_size = 0x2e,
    DW_OP_deref = 0x06,
    DW_OP_breg0 = 0x70,

    SP = ARCH_STACK_REGISTER,
    FP = ARCH_FRAME_REGISTER,
    RA = ARCH_REGISTER_COUNT - 1,
};

struct code {
    size_t size;
    uint8_t bytes[24];
};
#define CODE(...)                                         \
    {                                                     \
        sizeof((uint8_t[]){__VA_ARGS__}), { __VA_ARGS__ } \
    }

/* A gap as large as a function follows each. */
enum { FUNCTION_SIZE = 0x200 };

struct image {
    struct cfi_tables tables;
    uint8_t *index, *cie; /* for tests that damage them */
    uintptr_t first_function;
};

/* One FDE for each program, in new memory that belongs to no module. Their CIE says that the CFA
 * is sp + 8, with the return address just below it, and has a data factor of -8. */
struct image image_of(const struct code *programs, size_t count);
/* Makes the unwinder use the image for all code that is in no module. */
void image_install(const struct image *image);
uintptr_t function_start(const struct image *image, size_t index);

enum function {
    OUTERMOST,
    PLAIN, /* 16 bytes, found from sp; it leaves fp alone */
    PLAIN_TWIN,
    CLOBBERS_FP, /* 32 bytes, found from sp; it saves fp and uses it for something else */
    USES_FP,     /* found from fp, which is then the only clue to its size */
    REALIGNS,    /* it keeps the CFA in a word below fp */
    FUNCTION_COUNT
};

enum { MAX_CALLS = 1200, STACK_WORDS = 10 * MAX_CALLS };

/* Like a real stack, it keeps whatever deeper calls left in the words that a frame does not write.
 * It must be a local variable, as the unwinder trusts only the thread's own stack. */
struct fake_stack {
    /* What the test chooses: the calls below OUTERMOST, outermost first. */
    struct fake_call {
        enum function function;
        unsigned padding; /* 0 to 2 times 16 bytes, in the last two kinds of frame */
    } calls[MAX_CALLS];
    size_t depth;

    /* What fake_stack_lay_out makes of them. */
    struct frame_state innermost;
    uintptr_t addresses[MAX_CALLS + 1]; /* depth + 1 of them, innermost first */
    uintptr_t words[STACK_WORDS];
};

/* Also installs the image of the functions above. */
void fake_stack_lay_out(struct fake_stack *stack);
/* Changes one call, or the depth, and lays the stack out again. */
void fake_stack_mutate(struct fake_stack *stack, size_t max_depth, uint64_t *seed);
