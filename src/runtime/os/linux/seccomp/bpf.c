#include "runtime/os/linux/seccomp/bpf.h"

enum { KILL = 0 };

struct machine {
    uint32_t a, x, memory[BPF_MEMWORDS];
};

static bool load(const struct machine *machine, struct sock_filter step,
                 const struct seccomp_data *data, uint32_t *out) {
    switch (BPF_MODE(step.code)) {
    case BPF_IMM: *out = step.k; return true;
    case BPF_LEN: *out = sizeof *data; return true;
    case BPF_MEM: *out = machine->memory[step.k % BPF_MEMWORDS]; return true;
    case BPF_ABS:
        if (step.k > sizeof *data - sizeof *out) return false;
        __builtin_memcpy(out, (const char *)data + step.k, sizeof *out);
        return true;
    default: return false;
    }
}

static bool calculate(unsigned operation, uint32_t *a, uint32_t operand) {
    switch (operation) {
    case BPF_ADD: *a += operand; return true;
    case BPF_SUB: *a -= operand; return true;
    case BPF_MUL: *a *= operand; return true;
    case BPF_DIV: *a = operand ? *a / operand : 0; return operand != 0;
    case BPF_AND: *a &= operand; return true;
    case BPF_OR: *a |= operand; return true;
    case BPF_XOR: *a ^= operand; return true;
    case BPF_LSH: *a <<= operand % 32; return true;
    case BPF_RSH: *a >>= operand % 32; return true;
    case BPF_NEG: *a = -*a; return true;
    default: return false;
    }
}

static size_t steps_to_skip(struct sock_filter step, uint32_t a, uint32_t operand) {
    switch (BPF_OP(step.code)) {
    case BPF_JA: return step.k;
    case BPF_JEQ: return a == operand ? step.jt : step.jf;
    case BPF_JGT: return a > operand ? step.jt : step.jf;
    case BPF_JGE: return a >= operand ? step.jt : step.jf;
    case BPF_JSET: return a & operand ? step.jt : step.jf;
    default: return BPF_MAXINSNS;
    }
}

uint32_t bpf_run(const struct sock_filter *code, size_t length, const struct seccomp_data *data) {
    struct machine machine = {0};
    bool is_valid = true;
    for (size_t i = 0; i < length && is_valid; i++) {
        struct sock_filter step = code[i];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine.x : step.k;
        switch (BPF_CLASS(step.code)) {
        case BPF_LD: is_valid = load(&machine, step, data, &machine.a); break;
        case BPF_LDX: is_valid = load(&machine, step, data, &machine.x); break;
        case BPF_ST: machine.memory[step.k % BPF_MEMWORDS] = machine.a; break;
        case BPF_STX: machine.memory[step.k % BPF_MEMWORDS] = machine.x; break;
        case BPF_ALU: is_valid = calculate(BPF_OP(step.code), &machine.a, operand); break;
        case BPF_JMP: i += steps_to_skip(step, machine.a, operand); break;
        case BPF_RET: return BPF_RVAL(step.code) == BPF_A ? machine.a : step.k;
        default:
            if (BPF_MISCOP(step.code) == BPF_TAX)
                machine.x = machine.a;
            else
                machine.a = machine.x;
        }
    }
    return KILL;
}
