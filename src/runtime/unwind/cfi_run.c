/* Runs an entry's instructions up to an address. */
#include "runtime/unwind/cfi_bytes.h"

enum instruction {
    NOP = 0x00,
    SET_LOC = 0x01,
    ADVANCE_LOC1 = 0x02,
    ADVANCE_LOC2 = 0x03,
    ADVANCE_LOC4 = 0x04,
    OFFSET_EXTENDED = 0x05,
    RESTORE_EXTENDED = 0x06,
    UNDEFINED = 0x07,
    SAME_VALUE = 0x08,
    REGISTER = 0x09,
    REMEMBER_STATE = 0x0a,
    RESTORE_STATE = 0x0b,
    DEF_CFA = 0x0c,
    DEF_CFA_REGISTER = 0x0d,
    DEF_CFA_OFFSET = 0x0e,
    DEF_CFA_EXPRESSION = 0x0f,
    EXPRESSION = 0x10,
    OFFSET_EXTENDED_SF = 0x11,
    DEF_CFA_SF = 0x12,
    DEF_CFA_OFFSET_SF = 0x13,
    VAL_OFFSET = 0x14,
    VAL_OFFSET_SF = 0x15,
    VAL_EXPRESSION = 0x16,
    NEGATE_RA_STATE = 0x2d,
    GNU_ARGS_SIZE = 0x2e,
    GNU_NEGATIVE_OFFSET_EXTENDED = 0x2f,
    /* These carry an operand in their low six bits. */
    ADVANCE_LOC = 0x40,
    OFFSET = 0x80,
    RESTORE = 0xc0,
};

struct run {
    struct cfi_machine *machine;
    const struct cfi_entry *entry;
    struct cfi_bytes code;
    uintptr_t location;
    size_t remembered;
    /* Assembly goes back from an expression to a register, and expects the old offset. */
    int64_t cfa_offset;
};

static struct cfi_rule offset_rule(const struct run *run, enum cfi_rule_kind kind,
                                   uint64_t factored) {
    return (struct cfi_rule){.kind = kind,
                             .offset = (int64_t)(factored * (uint64_t)run->entry->data_factor)};
}

static struct cfi_rule register_rule(uint64_t number, int64_t offset) {
    if (number >= ARCH_REGISTER_COUNT) return (struct cfi_rule){.kind = CFI_UNDEFINED};
    return (struct cfi_rule){.kind = CFI_IS_REGISTER, .number = (uint16_t)number, .offset = offset};
}

static struct cfi_rule expression_rule(struct run *run, enum cfi_rule_kind kind) {
    struct cfi_bytes code = bytes_take(&run->code, bytes_uleb(&run->code));
    return (struct cfi_rule){
        .kind = kind, .expression = code.at, .expression_size = (uint32_t)bytes_left(&code)};
}

/* Rules for other registers, such as the vector ones, do not matter to a walk. */
static void set_rule(struct run *run, uint64_t number, struct cfi_rule rule) {
    if (number < ARCH_REGISTER_COUNT) run->machine->row.registers[number] = rule;
}

static void restore_rule(struct run *run, uint64_t number) {
    if (number < ARCH_REGISTER_COUNT)
        set_rule(run, number, run->machine->initial.registers[number]);
}

static void set_cfa_offset(struct run *run, int64_t offset) {
    run->cfa_offset = offset;
    if (run->machine->row.cfa.kind == CFI_IS_REGISTER) run->machine->row.cfa.offset = offset;
}

static void set_cfa_register(struct run *run) {
    run->machine->row.cfa = register_rule(bytes_uleb(&run->code), run->cfa_offset);
}

static bool run_register_instruction(struct run *run, uint8_t opcode) {
    struct cfi_bytes *code = &run->code;
    uint64_t number = bytes_uleb(code);
    struct cfi_rule rule;
    switch (opcode) {
    case OFFSET_EXTENDED: rule = offset_rule(run, CFI_AT_OFFSET, bytes_uleb(code)); break;
    case OFFSET_EXTENDED_SF: rule = offset_rule(run, CFI_AT_OFFSET, bytes_sleb(code)); break;
    case GNU_NEGATIVE_OFFSET_EXTENDED:
        rule = offset_rule(run, CFI_AT_OFFSET, -bytes_uleb(code));
        break;
    case VAL_OFFSET: rule = offset_rule(run, CFI_IS_OFFSET, bytes_uleb(code)); break;
    case VAL_OFFSET_SF: rule = offset_rule(run, CFI_IS_OFFSET, bytes_sleb(code)); break;
    case UNDEFINED: rule = (struct cfi_rule){.kind = CFI_UNDEFINED}; break;
    case SAME_VALUE: rule = (struct cfi_rule){.kind = CFI_SAME}; break;
    case REGISTER: rule = register_rule(bytes_uleb(code), 0); break;
    case EXPRESSION: rule = expression_rule(run, CFI_AT_EXPRESSION); break;
    case VAL_EXPRESSION: rule = expression_rule(run, CFI_IS_EXPRESSION); break;
    case RESTORE_EXTENDED: restore_rule(run, number); return true;
    default: return false;
    }
    set_rule(run, number, rule);
    return true;
}

static bool run_state_instruction(struct run *run, uint8_t opcode) {
    struct cfi_machine *machine = run->machine;
    if (run->remembered == (opcode == REMEMBER_STATE ? CFI_REMEMBERED_ROWS : 0)) return false;
    if (opcode == REMEMBER_STATE)
        machine->remembered[run->remembered++] = machine->row;
    else
        machine->row = machine->remembered[--run->remembered];
    if (machine->row.cfa.kind == CFI_IS_REGISTER) run->cfa_offset = machine->row.cfa.offset;
    return true;
}

ALWAYS_INLINE bool run_instruction(struct run *run) {
    struct cfi_bytes *code = &run->code;
    uint64_t code_factor = run->entry->code_factor;
    uint8_t byte = bytes_u8(code);
    uint8_t operand = byte & 0x3f;
    switch (byte >= ADVANCE_LOC ? byte - operand : byte) {
    case ADVANCE_LOC: run->location += operand * code_factor; break;
    case ADVANCE_LOC1: run->location += bytes_unsigned(code, 1) * code_factor; break;
    case ADVANCE_LOC2: run->location += bytes_unsigned(code, 2) * code_factor; break;
    case ADVANCE_LOC4: run->location += bytes_unsigned(code, 4) * code_factor; break;
    case SET_LOC: run->location = bytes_pointer(code, run->entry->address_encoding); break;
    case OFFSET: set_rule(run, operand, offset_rule(run, CFI_AT_OFFSET, bytes_uleb(code))); break;
    case RESTORE: restore_rule(run, operand); break;
    case DEF_CFA_REGISTER: set_cfa_register(run); break;
    case DEF_CFA: set_cfa_register(run); __attribute__((fallthrough));
    case DEF_CFA_OFFSET: set_cfa_offset(run, (int64_t)bytes_uleb(code)); break;
    case DEF_CFA_SF: set_cfa_register(run); __attribute__((fallthrough));
    case DEF_CFA_OFFSET_SF:
        set_cfa_offset(run, offset_rule(run, CFI_IS_OFFSET, bytes_sleb(code)).offset);
        break;
    case DEF_CFA_EXPRESSION: run->machine->row.cfa = expression_rule(run, CFI_IS_EXPRESSION); break;
    case REMEMBER_STATE:
    case RESTORE_STATE: return run_state_instruction(run, byte);
    case GNU_ARGS_SIZE: bytes_uleb(code); break;
    case NEGATE_RA_STATE: /* return addresses always have any signature taken off */
    case NOP: break;
    default: return run_register_instruction(run, byte);
    }
    return true;
}

static bool run_program(struct run *run, struct cfi_bytes program, uintptr_t address) {
    run->code = program;
    while (bytes_left(&run->code) && run->location <= address)
        if (!run_instruction(run)) return false;
    return !bytes_failed(&run->code);
}

bool cfi_run(struct cfi_machine *machine, const struct cfi_entry *entry, uintptr_t address) {
    struct run run = {.machine = machine, .entry = entry, .location = entry->start};
    machine->row = machine->initial = (struct cfi_row){.cfa.kind = CFI_UNDEFINED};
    if (!run_program(&run, entry->cie_program, address)) return false;
    machine->initial = machine->row;
    return run_program(&run, entry->program, address) && machine->row.cfa.kind != CFI_UNDEFINED;
}
