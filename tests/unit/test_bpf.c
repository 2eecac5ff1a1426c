/* The runtime's reading of random seccomp filters, against the kernel's. */
#include "test.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "runtime/os/linux/seccomp/bpf.c" // NOLINT(bugprone-suspicious-include)

enum { PROLOGUE = 5, RANDOM_STEPS = 30, LENGTH = PROLOGUE + RANDOM_STEPS + 4, FILTERS = 300 };

static struct sock_filter random_step(unsigned room_to_jump) {
    static const uint16_t operations[] = {BPF_ADD, BPF_SUB, BPF_MUL, BPF_AND,
                                          BPF_OR,  BPF_XOR, BPF_LSH, BPF_RSH};
    static const uint16_t tests[] = {BPF_JEQ, BPF_JGT, BPF_JGE, BPF_JSET};
    uint32_t k = (uint32_t)(random() % 2 ? random() % 32 : random() * 3);
    uint16_t source = random() % 2 ? BPF_X : BPF_K;
    uint16_t operation = operations[random() % COUNT_OF(operations)];
    uint8_t jump = (uint8_t)(random() % smaller(room_to_jump + 1, 4));
    switch (random() % 12) {
    case 0: return (struct sock_filter){BPF_LD | BPF_W | BPF_ABS, 0, 0, 16 + k % 12 * 4};
    case 1: return (struct sock_filter){BPF_LDX | (k % 4 ? BPF_IMM : BPF_LEN), 0, 0, k};
    case 2: return (struct sock_filter){source ? BPF_STX : BPF_ST, 0, 0, k % 2};
    case 3: return (struct sock_filter){(source ? BPF_LDX : BPF_LD) | BPF_MEM, 0, 0, k % 2};
    case 4: return (struct sock_filter){BPF_MISC | (source ? BPF_TXA : BPF_TAX), 0, 0, 0};
    case 5: return (struct sock_filter){BPF_ALU | (source ? BPF_NEG : BPF_DIV), 0, 0, k | 1};
    case 6: return (struct sock_filter){BPF_JMP | BPF_JA, 0, 0, jump};
    case 7: return (struct sock_filter){BPF_JMP | tests[random() % 4] | source, jump, 0, k};
    default:
        if (operation == BPF_LSH || operation == BPF_RSH) k %= 32;
        return (struct sock_filter){BPF_ALU | operation | source, 0, 0, k};
    }
}

/* It lets every call through but getppid, whose errno it computes. */
static void make_filter(struct sock_filter *code) {
    *code++ = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0);
    *code++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getppid, 1, 0);
    *code++ = (struct sock_filter)BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW);
    *code++ = (struct sock_filter)BPF_STMT(BPF_ST, 0);
    *code++ = (struct sock_filter)BPF_STMT(BPF_ST, 1);
    for (unsigned i = 1; i <= RANDOM_STEPS; i++) *code++ = random_step(RANDOM_STEPS - i);
    *code++ = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_DIV, 3);
    *code++ = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND, 0x7f);
    *code++ = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_OR, SECCOMP_RET_ERRNO | 0x80);
    *code = (struct sock_filter)BPF_STMT(BPF_RET | BPF_A, 0);
}

static int kernels_errno(struct sock_filter *code, const struct seccomp_data *data) {
    if (fork() == 0) {
        if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
            prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){LENGTH, code}))
            _exit(0);
        const __u64 *word = data->args;
        syscall(SYS_getppid, word[0], word[1], word[2], word[3], word[4], word[5]);
        _exit(errno);
    }
    int status = 0;
    wait(&status);
    return WEXITSTATUS(status);
}

static void verdicts_equal_the_kernels(void **state) {
    (void)state;
    srandom(1);
    for (int i = 0; i < FILTERS; i++) {
        struct sock_filter code[LENGTH];
        make_filter(code);
        struct seccomp_data data = {.nr = SYS_getppid};
        for (size_t j = 0; j < COUNT_OF(data.args); j++)
            data.args[j] = (uint64_t)random() * (uint64_t)random();
        assert_int_equal(bpf_run(code, LENGTH, &data),
                         SECCOMP_RET_ERRNO | (unsigned)kernels_errno(code, &data));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(verdicts_equal_the_kernels)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
