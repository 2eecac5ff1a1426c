/* Call-frame information: from hand-written bytes to entries, rows, steps and unwind rules. */
#include "eh_frame.h"
#include "harness.h"
#include "runtime/unwind/frames.h"

/* The callee's registers. Memory is readable around them, and the word at A holds AT(A). */
enum { OLD_SP = 0x7000, OLD_FP = 0x7100, OTHER = 3, OLD_OTHER = 0x7200, NOT_KNOWN = 4 };
#define AT(address) ((uintptr_t)(address) + 0x100000)
#define FAILS UINTPTR_MAX

static struct cfi_machine machine;

static bool read_word(void *context, uintptr_t address, uintptr_t *out) {
    (void)context;
    *out = AT(address);
    return address >= 0x6000 && address < 0x8000;
}

/* The caller's registers, at an offset into a function with this program. */
static bool step_at(struct code program, uintptr_t offset, struct registers *caller) {
    struct image image = image_of(&program, 1);
    struct registers callee = {.values = {[SP] = OLD_SP, [FP] = OLD_FP, [OTHER] = OLD_OTHER},
                               .known = (uint64_t)1 << SP | (uint64_t)1 << FP | 1 << OTHER};
    struct cfi_entry entry;
    uintptr_t address = image.first_function + offset;
    assert_int_equal(cfi_find(&image.tables, address, &entry), CFI_FOUND);
    return cfi_run(&machine, &entry, address) &&
           cfi_step(&machine, &entry, &(struct cfi_memory){read_word, NULL}, &callee, caller);
}

static void assert_each_address_finds_its_entry(const struct image *image, size_t count) {
    struct cfi_entry entry;
    assert_int_equal(cfi_find(&image->tables, image->first_function - 1, &entry), CFI_ABSENT);
    for (uintptr_t offset = 0; offset < count * 2 * FUNCTION_SIZE; offset++) {
        size_t index = offset / FUNCTION_SIZE / 2;
        bool is_in_gap = offset / FUNCTION_SIZE % 2;
        assert_int_equal(cfi_find(&image->tables, image->first_function + offset, &entry),
                         is_in_gap ? CFI_ABSENT : CFI_FOUND);
        if (is_in_gap) continue;
        assert_int_equal(entry.start, function_start(image, index));
        assert_int_equal(entry.end, entry.start + FUNCTION_SIZE);
        assert_int_equal(entry.program.at[1], index);
    }
}

static void entries_are_found_with_and_without_a_search_table(void **state) {
    (void)state;
    struct code programs[9];
    for (size_t count = 1; count <= COUNT_OF(programs); count++) {
        programs[count - 1] = (struct code){2, {DW_CFA_def_cfa_offset, (uint8_t)(count - 1)}};
        struct image image = image_of(programs, count);
        assert_each_address_finds_its_entry(&image, count);
        image.index[3] = 0xff; /* DW_EH_PE_omit */
        assert_each_address_finds_its_entry(&image, count);
    }
}

static void damaged_headers_are_malformed(void **state) {
    (void)state;
    static const struct {
        const char *what;
        size_t offset;
        bool is_in_cie;
        uint8_t value;
    } rows[] = {
        {"the index's version", 0, false, 2},
        {"a count beyond the end", 10, false, 1},
        {"the CIE's length", 1, true, 1},
        {"the CIE's id", 4, true, 1},
        {"the CIE's version", 8, true, 5},
        {"an unknown augmentation", 10, true, 'Q'},
        {"the return register", 14, true, ARCH_REGISTER_COUNT},
        {"an unknown encoding", 16, true, 0x1f},
    };
    const struct code program = CODE(DW_CFA_def_cfa_offset, 16);
    struct cfi_entry entry;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct image image = image_of(&program, 1);
        (rows[i].is_in_cie ? image.cie : image.index)[rows[i].offset] = rows[i].value;
        if (cfi_find(&image.tables, image.first_function, &entry) != CFI_MALFORMED)
            fail_msg("%s was accepted", rows[i].what);
    }
    struct image image = image_of(&program, 1);
    while (--image.tables.readable.end > image.tables.readable.at)
        assert_int_equal(cfi_find(&image.tables, image.first_function, &entry), CFI_MALFORMED);
}

/* push fp; mov fp, sp; and at 0x20 an early return, with more code after it. */
#define PROLOGUE                                                                         \
    CODE(DW_CFA_advance_loc | 1, DW_CFA_def_cfa_offset, 16, DW_CFA_offset | FP, 2,       \
         DW_CFA_advance_loc | 3, DW_CFA_def_cfa_register, FP, DW_CFA_advance_loc | 0x1c, \
         DW_CFA_remember_state, DW_CFA_def_cfa, SP, 8, DW_CFA_restore | FP,              \
         DW_CFA_advance_loc | 1, DW_CFA_restore_state)

static void instructions_give_the_callers_registers(void **state) {
    (void)state;
    static const struct {
        struct code program;
        uintptr_t offset, sp, fp, ip;
    } rows[] = {
        {PROLOGUE, 0, OLD_SP + 8, OLD_FP, AT(OLD_SP)},
        {PROLOGUE, 1, OLD_SP + 16, AT(OLD_SP), AT(OLD_SP + 8)},
        {PROLOGUE, 3, OLD_SP + 16, AT(OLD_SP), AT(OLD_SP + 8)},
        {PROLOGUE, 4, OLD_FP + 16, AT(OLD_FP), AT(OLD_FP + 8)},
        {PROLOGUE, 0x20, OLD_SP + 8, OLD_FP, AT(OLD_SP)},
        {PROLOGUE, 0x21, OLD_FP + 16, AT(OLD_FP), AT(OLD_FP + 8)},
        {CODE(DW_CFA_advance_loc1, 200, DW_CFA_def_cfa_offset, 32), 199, OLD_SP + 8, OLD_FP,
         AT(OLD_SP)},
        {CODE(DW_CFA_advance_loc1, 200, DW_CFA_def_cfa_offset, 32), 200, OLD_SP + 32, OLD_FP,
         AT(OLD_SP + 24)},
        {CODE(DW_CFA_advance_loc2, 1, 1, DW_CFA_def_cfa_offset, 32), 256, OLD_SP + 8, OLD_FP,
         AT(OLD_SP)},
        {CODE(DW_CFA_advance_loc4, 1, 1, 0, 0, DW_CFA_def_cfa_offset, 32), 257, OLD_SP + 32, OLD_FP,
         AT(OLD_SP + 24)},
        {CODE(DW_CFA_def_cfa_offset, 0x88, 0x02), 0, OLD_SP + 264, OLD_FP, AT(OLD_SP + 256)},
        {CODE(DW_CFA_def_cfa_sf, OTHER, 0x7c), 0, OLD_OTHER + 32, OLD_FP, AT(OLD_OTHER + 24)},
        {CODE(DW_CFA_def_cfa_offset_sf, 0x7d), 0, OLD_SP + 24, OLD_FP, AT(OLD_SP + 16)},
        {CODE(DW_CFA_offset_extended, FP, 3), 0, OLD_SP + 8, AT(OLD_SP - 16), AT(OLD_SP)},
        {CODE(DW_CFA_offset_extended_sf, FP, 0x7f), 0, OLD_SP + 8, AT(OLD_SP + 16), AT(OLD_SP)},
        {CODE(DW_CFA_val_offset, FP, 3), 0, OLD_SP + 8, OLD_SP - 16, AT(OLD_SP)},
        {CODE(DW_CFA_offset | FP, 2, DW_CFA_same_value, FP), 0, OLD_SP + 8, OLD_FP, AT(OLD_SP)},
        {CODE(DW_CFA_register, RA, OTHER), 0, OLD_SP + 8, OLD_FP, OLD_OTHER},
        {CODE(DW_CFA_offset | RA, 5, DW_CFA_restore_extended, RA), 0, OLD_SP + 8, OLD_FP,
         AT(OLD_SP)},
        {CODE(DW_CFA_GNU_args_size, 16, DW_CFA_offset_extended, 100, 2), 0, OLD_SP + 8, OLD_FP,
         AT(OLD_SP)},
        /* A register's expression begins with the CFA on its stack. */
        {CODE(DW_CFA_expression, FP, 2, 0x23, 24), 0, OLD_SP + 8, AT(OLD_SP + 32), AT(OLD_SP)},
        {CODE(DW_CFA_def_cfa_expression, 2, DW_OP_breg0 + FP, 40), 0, OLD_FP + 40, OLD_FP,
         AT(OLD_FP + 32)},
        {CODE(DW_CFA_undefined, RA), 0, OLD_SP, OLD_FP, 0},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct registers caller = {0};
        if (!step_at(rows[i].program, rows[i].offset, &caller) || caller.ip != rows[i].ip ||
            caller.values[SP] != rows[i].sp || caller.values[FP] != rows[i].fp)
            fail_msg("row %zu gave sp %#jx, fp %#jx, ip %#jx", i, (uintmax_t)caller.values[SP],
                     (uintmax_t)caller.values[FP], (uintmax_t)caller.ip);
    }
}

static void impossible_steps_fail(void **state) {
    (void)state;
    static const struct code programs[] = {
        CODE(0x3f),
        CODE(DW_CFA_def_cfa_offset),
        CODE(DW_CFA_def_cfa_expression, 9, 0x30),
        CODE(DW_CFA_restore_state),
        CODE(DW_CFA_remember_state, DW_CFA_remember_state, DW_CFA_remember_state,
             DW_CFA_remember_state, DW_CFA_remember_state),
        CODE(DW_CFA_def_cfa_register, NOT_KNOWN),
        CODE(DW_CFA_def_cfa_register, 100),
        CODE(DW_CFA_register, RA, NOT_KNOWN),
        CODE(DW_CFA_def_cfa_offset, 0x80, 0x40), /* the return address is not readable */
    };
    for (size_t i = 0; i < COUNT_OF(programs); i++)
        if (step_at(programs[i], 0, &(struct registers){0})) fail_msg("row %zu was accepted", i);
}

#define LIT(number) (0x30 + (number))

static void expressions_are_evaluated(void **state) {
    (void)state;
    static const struct {
        const char *name;
        struct code code;
        uintptr_t value;
    } rows[] = {
        {"const1u", CODE(0x08, 0xfe), 254},
        {"const1s", CODE(0x09, 0xfe), (uintptr_t)-2},
        {"const2u", CODE(0x0a, 0x34, 0x92), 0x9234},
        {"const4s", CODE(0x0d, 0xfd, 0xff, 0xff, 0xff), (uintptr_t)-3},
        {"constu", CODE(0x10, 0xac, 0x02), 300},
        {"consts", CODE(0x11, 0x80, 0x7f), (uintptr_t)-128},
        {"bregx", CODE(0x92, OTHER, 0x7f), OLD_OTHER - 1},
        {"deref", CODE(DW_OP_breg0 + SP, 16, DW_OP_deref), AT(OLD_SP + 16)},
        {"dup, mul", CODE(LIT(7), 0x12, 0x1e), 49},
        {"drop", CODE(LIT(1), LIT(2), 0x13), 1},
        {"over", CODE(LIT(1), LIT(2), 0x14), 1},
        {"pick", CODE(LIT(1), LIT(2), LIT(3), 0x15, 2), 1},
        {"swap, minus", CODE(LIT(2), LIT(9), 0x16, 0x1c), 7},
        {"and", CODE(LIT(12), LIT(10), 0x1a), 8},
        {"or", CODE(LIT(12), LIT(10), 0x21), 14},
        {"xor", CODE(LIT(12), LIT(10), 0x27), 6},
        {"not, neg", CODE(LIT(5), 0x20, 0x1f), 6},
        {"shl, shr", CODE(LIT(3), LIT(4), 0x24, LIT(1), 0x25), 24},
        {"ge", CODE(LIT(4), LIT(4), 0x2a), 1},
        {"gt", CODE(LIT(4), LIT(4), 0x2b), 0},
        {"lt is signed", CODE(0x09, 0xff, LIT(0), 0x2d), 1},
        {"bra taken", CODE(LIT(5), LIT(1), 0x28, 1, 0, LIT(6)), 5},
        {"bra not taken", CODE(LIT(5), LIT(0), 0x28, 1, 0, LIT(6)), 6},
        {"an endless loop", CODE(0x2f, 0xfd, 0xff), FAILS},
        {"a jump outside", CODE(0x2f, 0x10, 0), FAILS},
        {"too few operands", CODE(0x22), FAILS},
        {"too many operands", CODE(0x12, 0x2f, 0xfc, 0xff), FAILS},
        {"unreadable memory", CODE(LIT(8), DW_OP_deref), FAILS},
        {"an unknown register", CODE(DW_OP_breg0 + NOT_KNOWN, 0), FAILS},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        size_t size = rows[i].code.size;
        struct code program = {3 + size, {DW_CFA_val_expression, OTHER, (uint8_t)size}};
        memcpy(program.bytes + 3, rows[i].code.bytes, size);
        struct registers caller = {0};
        assert_true(step_at(program, 0, &caller));
        uintptr_t value = caller.known >> OTHER & 1 ? caller.values[OTHER] : FAILS;
        if (value != rows[i].value) fail_msg("%s gave %#jx", rows[i].name, (uintmax_t)value);
    }
}

static bool rules_agree(struct rule a, struct rule b) {
    return a.kind == b.kind &&
           (a.kind > RULE_REALIGNED ||
            (a.cfa_offset == b.cfa_offset && a.return_offset == b.return_offset &&
             a.restores_fp == b.restores_fp && a.fp_offset == b.fp_offset));
}

#define SAVING_FP(how, cfa, fp)                                                     \
    {                                                                               \
        .kind = (how), .cfa_offset = (cfa), .return_offset = -8, .fp_offset = (fp), \
        .restores_fp = true                                                         \
    }
#define ON_ENTRY \
    { .kind = RULE_FROM_SP, .cfa_offset = 8, .return_offset = -8 }

static void rows_become_rules_only_if_three_registers_suffice(void **state) {
    (void)state;
    static const struct {
        struct code program;
        uintptr_t offset;
        bool is_return;
        struct rule rule;
    } rows[] = {
        {PROLOGUE, 0, false, ON_ENTRY},
        {PROLOGUE, 1, false, SAVING_FP(RULE_FROM_SP, 16, -16)},
        {PROLOGUE, 4, false, SAVING_FP(RULE_FROM_FP, 16, -16)},
        /* A return address goes by the call before it, even if that ends the function. */
        {PROLOGUE, 1, true, ON_ENTRY},
        {PROLOGUE, FUNCTION_SIZE, true, SAVING_FP(RULE_FROM_FP, 16, -16)},
        {PROLOGUE, FUNCTION_SIZE, false, {.kind = RULE_GUESS}},
        {CODE(DW_CFA_def_cfa_expression, 3, DW_OP_breg0 + FP, 0x68, DW_OP_deref, DW_CFA_expression,
              FP, 2, DW_OP_breg0 + FP, 0),
         0, false, SAVING_FP(RULE_REALIGNED, -24, 0)},
        {CODE(DW_CFA_undefined, RA), 0, false, {.kind = RULE_OUTERMOST}},
        {CODE(DW_CFA_def_cfa_register, OTHER), 0, false, {.kind = RULE_COMPLEX}},
        {CODE(DW_CFA_def_cfa_offset, 12), 0, false, {.kind = RULE_COMPLEX}},
        {CODE(DW_CFA_register, RA, OTHER), 0, false, {.kind = RULE_COMPLEX}},
        {CODE(DW_CFA_register, FP, OTHER), 0, false, {.kind = RULE_COMPLEX}},
        {CODE(DW_CFA_offset | SP, 2), 0, false, {.kind = RULE_COMPLEX}},
        {CODE(DW_CFA_def_cfa_expression, 2, DW_OP_breg0 + FP, 16),
         0,
         false,
         {.kind = RULE_COMPLEX}},
        {CODE(DW_CFA_restore_state), 0, false, {.kind = RULE_GUESS}},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        struct image image = image_of(&rows[i].program, 1);
        image_install(&image);
        uintptr_t ip = image.first_function + rows[i].offset;
        const struct code_frame *frame = code_frame_at(&machine, ip, rows[i].is_return);
        if (!rules_agree(frame->rule, rows[i].rule))
            fail_msg("row %zu gave kind %d, CFA offset %d", i, frame->rule.kind,
                     frame->rule.cfa_offset);
        assert_ptr_equal(code_frame_at(&machine, ip, rows[i].is_return), frame);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(entries_are_found_with_and_without_a_search_table),
        cmocka_unit_test(damaged_headers_are_malformed),
        cmocka_unit_test(instructions_give_the_callers_registers),
        cmocka_unit_test(impossible_steps_fail),
        cmocka_unit_test(expressions_are_evaluated),
        cmocka_unit_test(rows_become_rules_only_if_three_registers_suffice),
    };
    return cmocka_run_group_tests(tests, runtime_start, runtime_stop);
}
