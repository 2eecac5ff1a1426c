/* Applies a row to a full set of registers, with the DWARF expressions that rows can hold. */
#include "runtime/unwind/cfi_bytes.h"

enum operation {
    OP_ADDR = 0x03,
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

enum { MAX_OPERATIONS = 256 }; /* expressions can loop */

struct evaluation {
    struct cfi_bytes code;
    const uint8_t *first;
    uintptr_t *operands;
    size_t depth;
    const struct registers *registers;
    const struct cfi_memory *memory;
};

static uintptr_t fail(struct evaluation *run) {
    run->code = (struct cfi_bytes){0};
    return 0;
}

static void push(struct evaluation *run, uintptr_t value) {
    if (run->depth < CFI_EXPRESSION_DEPTH)
        run->operands[run->depth++] = value;
    else
        fail(run);
}

static uintptr_t pop(struct evaluation *run) {
    return run->depth ? run->operands[--run->depth] : fail(run);
}

static uintptr_t peek(struct evaluation *run, size_t below) {
    return below < run->depth ? run->operands[run->depth - 1 - below] : fail(run);
}

static bool is_known(const struct registers *registers, uint64_t number) {
    return number < ARCH_REGISTER_COUNT && registers->known >> number & 1;
}

static uintptr_t from_register(struct evaluation *run, uint64_t number) {
    return is_known(run->registers, number)
               ? run->registers->values[number] + bytes_sleb(&run->code)
               : fail(run);
}

static uintptr_t load(struct evaluation *run) {
    uintptr_t address = pop(run);
    uintptr_t value = 0;
    return !bytes_failed(&run->code) && run->memory->read(run->memory->context, address, &value)
               ? value
               : fail(run);
}

static void jump(struct evaluation *run, bool taken) {
    uint64_t distance = bytes_signed(&run->code, 2);
    if (!taken || bytes_failed(&run->code)) return;
    uint64_t target = (uint64_t)(run->code.at - run->first) + distance;
    run->code.at = run->first;
    bytes_take(&run->code, target);
}

static uintptr_t combine(struct evaluation *run, uint8_t operation) {
    uintptr_t right = pop(run);
    uintptr_t left = pop(run);
    switch (operation) {
    case OP_AND: return left & right;
    case OP_OR: return left | right;
    case OP_XOR: return left ^ right;
    case OP_PLUS: return left + right;
    case OP_MINUS: return left - right;
    case OP_MUL: return left * right;
    case OP_SHL: return right < 64 ? left << right : 0;
    case OP_SHR: return right < 64 ? left >> right : 0;
    case OP_EQ: return left == right;
    case OP_NE: return left != right;
    case OP_GE: return (intptr_t)left >= (intptr_t)right;
    case OP_GT: return (intptr_t)left > (intptr_t)right;
    case OP_LE: return (intptr_t)left <= (intptr_t)right;
    case OP_LT: return (intptr_t)left < (intptr_t)right;
    case OP_SWAP: push(run, right); return left;
    default: return fail(run);
    }
}

/* The value that an operation leaves on top. */
static uintptr_t compute(struct evaluation *run, uint8_t operation) {
    struct cfi_bytes *code = &run->code;
    if (operation >= OP_LIT0 && operation <= OP_LIT31) return (uintptr_t)operation - OP_LIT0;
    if (operation >= OP_BREG0 && operation <= OP_BREG31)
        return from_register(run, (uint64_t)operation - OP_BREG0);
    if (operation >= OP_CONST1U && operation <= OP_CONST8S) {
        size_t size = (size_t)1 << (operation - OP_CONST1U) / 2;
        return operation & 1 ? bytes_signed(code, size) : bytes_unsigned(code, size);
    }
    switch (operation) {
    case OP_ADDR: return bytes_unsigned(code, sizeof(uintptr_t));
    case OP_CONSTU: return bytes_uleb(code);
    case OP_CONSTS: return bytes_sleb(code);
    case OP_BREGX: return from_register(run, bytes_uleb(code));
    case OP_DEREF: return load(run);
    case OP_DUP: return peek(run, 0);
    case OP_OVER: return peek(run, 1);
    case OP_PICK: return peek(run, bytes_u8(code));
    case OP_NEG: return -pop(run);
    case OP_NOT: return ~pop(run);
    case OP_PLUS_UCONST: return pop(run) + bytes_uleb(code);
    default: return combine(run, operation);
    }
}

static bool evaluate(struct evaluation *run, const struct cfi_rule *rule, const uintptr_t *cfa,
                     uintptr_t *out) {
    run->first = rule->expression;
    run->code = (struct cfi_bytes){rule->expression, rule->expression + rule->expression_size};
    run->depth = 0;
    if (cfa) push(run, *cfa);
    for (int done = 0; bytes_left(&run->code); done++) {
        if (done == MAX_OPERATIONS) return false;
        uint8_t operation = bytes_u8(&run->code);
        if (operation == OP_DROP)
            pop(run);
        else if (operation == OP_SKIP || operation == OP_BRA)
            jump(run, operation == OP_SKIP || pop(run));
        else if (operation != OP_NOP)
            push(run, compute(run, operation));
    }
    *out = pop(run);
    return !bytes_failed(&run->code);
}

/* `cfa` is NULL while it is itself being found. */
static bool apply(struct evaluation *run, const struct cfi_rule *rule, const uintptr_t *cfa,
                  uintptr_t *out) {
    switch (rule->kind) {
    case CFI_IS_REGISTER:
        *out = run->registers->values[rule->number] + (uintptr_t)rule->offset;
        return is_known(run->registers, rule->number);
    case CFI_AT_OFFSET:
    case CFI_IS_OFFSET:
        if (!cfa) return false;
        *out = *cfa + (uintptr_t)rule->offset;
        break;
    case CFI_AT_EXPRESSION:
    case CFI_IS_EXPRESSION:
        if (!evaluate(run, rule, cfa, out)) return false;
        break;
    default: return false;
    }
    bool is_address = rule->kind == CFI_AT_OFFSET || rule->kind == CFI_AT_EXPRESSION;
    return !is_address || run->memory->read(run->memory->context, *out, out);
}

bool cfi_step(struct cfi_machine *machine, const struct cfi_entry *entry,
              const struct cfi_memory *memory, const struct registers *callee,
              struct registers *caller) {
    const struct cfi_row *row = &machine->row;
    *caller = *callee;
    caller->ip = 0;
    if (row->registers[entry->return_register].kind == CFI_UNDEFINED) return true;

    struct evaluation run = {.operands = machine->operands, .registers = callee, .memory = memory};
    uintptr_t cfa = 0;
    if (!apply(&run, &row->cfa, NULL, &cfa)) return false;
    caller->values[ARCH_STACK_REGISTER] = cfa;
    for (int number = 0; number < ARCH_REGISTER_COUNT; number++) {
        if (row->registers[number].kind == CFI_SAME) continue;
        bool found = apply(&run, &row->registers[number], &cfa, &caller->values[number]);
        caller->known = (caller->known & ~((uint64_t)1 << number)) | (uint64_t)found << number;
    }
    caller->ip = arch_code_address(caller->values[entry->return_register]);
    return is_known(caller, entry->return_register) && is_known(caller, ARCH_STACK_REGISTER);
}
