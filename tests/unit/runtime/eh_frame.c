#include "eh_frame.h"

#include <sys/mman.h>

#include "harness.h"
#include "runtime/unwind/modules.h"

enum { TABLES_SIZE = 16 << 10, INDEX_HEADER_SIZE = 12 };

static uint8_t *put(uint8_t *at, const void *bytes, size_t size) {
    memcpy(at, bytes, size);
    return at + size;
}

static uint8_t *put32(uint8_t *at, uintptr_t value) {
    return put(at, &(uint32_t){(uint32_t)value}, 4);
}

uintptr_t function_start(const struct image *image, size_t index) {
    return image->first_function + index * 2 * FUNCTION_SIZE;
}

struct image image_of(const struct code *programs, size_t count) {
    // clang-format off
    static const uint8_t cie[] = {
        18, 0, 0, 0,           /* length */
        0, 0, 0, 0,            /* a CIE */
        1, 'z', 'R', 0,        /* version and augmentation */
        1, 0x78, RA,           /* code factor, data factor and return register */
        1, 0x1b,               /* addresses are 32-bit offsets from where they stand */
        DW_CFA_def_cfa, SP, 8, /* the CFA */
        DW_CFA_offset | RA, 1, /* the return address */
    };
    // clang-format on
    uint8_t *index = mmap(NULL, TABLES_SIZE + (count + 1) * 2 * FUNCTION_SIZE,
                          PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_ptr_not_equal(index, MAP_FAILED);
    struct image image = {.index = index,
                          .cie = index + INDEX_HEADER_SIZE + 8 * count,
                          .first_function = (uintptr_t)index + TABLES_SIZE};

    /* The version, then the encodings of .eh_frame's address, of the count and of the table. */
    uint8_t *row = put(index, (uint8_t[]){1, 0x1b, 0x03, 0x3b}, 4);
    row = put32(row, image.cie - row);
    row = put32(row, count);
    uint8_t *at = put(image.cie, cie, sizeof cie);
    for (size_t i = 0; i < count; i++) {
        row = put32(row, function_start(&image, i) - (uintptr_t)index);
        row = put32(row, at - index);
        at = put32(at, 13 + programs[i].size);
        at = put32(at, at - image.cie);
        at = put32(at, function_start(&image, i) - (uintptr_t)at);
        at = put32(at, FUNCTION_SIZE);
        *at++ = 0; /* no augmentation data */
        at = put(at, programs[i].bytes, programs[i].size);
    }
    image.tables = (struct cfi_tables){.readable = {index, at}, .index = index};
    return image;
}

void image_install(const struct image *image) {
    module_at(image->first_function)->tables = image->tables;
}

static uintptr_t return_address_in(enum function function) {
    static const struct code programs[FUNCTION_COUNT] = {
        [OUTERMOST] = CODE(DW_CFA_undefined, RA),
        [PLAIN] = CODE(DW_CFA_def_cfa_offset, 16),
        [PLAIN_TWIN] = CODE(DW_CFA_def_cfa_offset, 16),
        [CLOBBERS_FP] = CODE(DW_CFA_def_cfa_offset, 32, DW_CFA_offset | FP, 2),
        [USES_FP] = CODE(DW_CFA_def_cfa, FP, 16, DW_CFA_offset | FP, 2),
        [REALIGNS] = CODE(DW_CFA_def_cfa_expression, 3, DW_OP_breg0 + FP, 0x78, DW_OP_deref,
                          DW_CFA_expression, FP, 2, DW_OP_breg0 + FP, 0),
    };
    static struct image image;
    if (!image.index) image = image_of(programs, FUNCTION_COUNT);
    image_install(&image);
    return function_start(&image, function) + 16;
}

/* Does to the stack what the call and the function's prologue would. */
static struct frame_state enter(struct frame_state caller, struct fake_call call) {
    uintptr_t *cfa = (uintptr_t *)caller.sp;
    uintptr_t ip = return_address_in(call.function);
    size_t padding = 2 * call.padding;
    cfa[-1] = caller.ip;
    switch (call.function) {
    case CLOBBERS_FP:
        cfa[-2] = caller.fp;
        return (struct frame_state){ip, (uintptr_t)(cfa - 4), 0x1234};
    case USES_FP:
        cfa[-2] = caller.fp;
        return (struct frame_state){ip, (uintptr_t)(cfa - 2 - padding), (uintptr_t)(cfa - 2)};
    case REALIGNS: {
        uintptr_t *fp = cfa - 3 - padding;
        fp[0] = caller.fp;
        fp[-1] = caller.sp;
        return (struct frame_state){ip, (uintptr_t)(fp - 1), (uintptr_t)fp};
    }
    default: return (struct frame_state){ip, (uintptr_t)(cfa - 2), caller.fp};
    }
}

void fake_stack_lay_out(struct fake_stack *stack) {
    struct frame_state state = {return_address_in(OUTERMOST),
                                (uintptr_t)&stack->words[STACK_WORDS - 2], 0};
    for (size_t i = 0; i < stack->depth; i++) {
        stack->addresses[stack->depth - i] = state.ip;
        state = enter(state, stack->calls[i]);
    }
    stack->addresses[0] = state.ip;
    stack->innermost = state;
}

static struct fake_call random_call(uint64_t *seed) {
    enum function function = (enum function)(PLAIN + random_below(seed, FUNCTION_COUNT - PLAIN));
    return (struct fake_call){function, (unsigned)random_below(seed, 3)};
}

void fake_stack_mutate(struct fake_stack *stack, size_t max_depth, uint64_t *seed) {
    if (stack->depth && random_below(seed, 2)) {
        struct fake_call *call = &stack->calls[random_below(seed, stack->depth)];
        *call = random_call(seed);
    } else {
        size_t kept = random_below(seed, smaller(stack->depth + 1, max_depth));
        stack->depth = kept + 1 + random_below(seed, max_depth - kept);
        for (size_t i = kept; i < stack->depth; i++) stack->calls[i] = random_call(seed);
    }
    fake_stack_lay_out(stack);
}
