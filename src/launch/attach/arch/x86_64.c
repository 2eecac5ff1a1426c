#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/uio.h>
#include <sys/user.h>

#include "launch/attach/arch.h"

const unsigned arch_elf_type = EM_X86_64;

/* The results by which the kernel tells itself to repeat a call. */
enum { RESTART_SYS = -512, RESTART_NO_HANDLER = -514, RESTART_BLOCK = -516 };
enum { RED_ZONE = 128, SYSCALL_LENGTH = 2, DIRECTION_FLAG = 0x400 };
/* The layout of XSAVE, and the kernel's marks around it in a signal frame. */
enum { LEGACY_SIZE = 512, MARKS_AT = 464, HEADER_END = 576, LARGEST_STATE = 16384 };
enum { FIRST_MARK = 0x46505853, LAST_MARK = 0x46505845, HAS_XSTATE = 1, HAS_EXACT_SS = 6 };

struct saved_registers {
    struct user_regs_struct general;
    int vector_kind;
    size_t vector_size;
    char vectors[LARGEST_STATE];
};

static bool is_restart(long long result) {
    return (result <= RESTART_SYS && result >= RESTART_NO_HANDLER) || result == RESTART_BLOCK;
}

static bool save_vectors(pid_t thread, struct saved_registers *saved, int kind) {
    struct iovec vectors = {saved->vectors, sizeof saved->vectors};
    if (ptrace(PTRACE_GETREGSET, thread, (long)kind, &vectors) != 0) return false;
    saved->vector_kind = kind;
    saved->vector_size = vectors.iov_len;
    return true;
}

void arch_prepare_stop(pid_t thread, struct arch_state *state) {
    (void)thread;
    state->saved = xcalloc(1, sizeof *state->saved);
}

bool arch_save(pid_t thread, bool has_signal, struct arch_state *out) {
    (void)has_signal;
    struct user_regs_struct *general = &out->saved->general;
    if (ptrace(PTRACE_GETREGS, thread, NULL, general) != 0) return false;
    out->system_call = (long)general->orig_rax < 0 ? -1 : (long)general->orig_rax;
    /* epoll_wait and a few more are never repeated. This way a signal's handler still ends them. */
    if (out->system_call >= 0 && out->system_call != SYS_close && (long)general->rax == -EINTR) {
        general->rax = (unsigned long long)RESTART_NO_HANDLER;
        ptrace(PTRACE_SETREGS, thread, NULL, general);
    }
    out->was_waiting = out->system_call >= 0 && is_restart((long long)general->rax);
    out->stack_pointer = general->rsp;
    out->thread_pointer = general->fs_base;
    out->arguments[0] = general->rdi;
    out->arguments[1] = general->rsi;
    out->arguments[2] = general->rdx;
    return ptrace(PTRACE_GETSIGMASK, thread, sizeof out->signal_mask, &out->signal_mask) == 0 &&
           (save_vectors(thread, out->saved, NT_X86_XSTATE) ||
            save_vectors(thread, out->saved, NT_PRFPREG));
}

bool arch_settle(pid_t thread, struct arch_state *state, int *signal) {
    (void)thread, (void)state;
    *signal = 0;
    return true;
}

int arch_prepare_release(pid_t thread) {
    (void)thread;
    return 0;
}

uint64_t arch_free_stack(const struct arch_state *state) { return state->stack_pointer - RED_ZONE; }

/* As the kernel would leave them on the way back to the program. */
static struct user_regs_struct resumed_registers(const struct arch_state *state) {
    struct user_regs_struct general = state->saved->general;
    if (state->was_waiting) {
        general.rax = general.orig_rax;
        general.rip -= SYSCALL_LENGTH;
    }
    general.orig_rax = ~0ULL;
    return general;
}

/* The kernel refuses a size above the process's own, so only the parts in use are counted. */
static size_t mark_vectors(char *vectors) {
    uint64_t in_use;
    memcpy(&in_use, vectors + LEGACY_SIZE, sizeof in_use);
    uint32_t size = HEADER_END;
    for (unsigned part = 2; part < 64; part++) {
        unsigned length = 0;
        unsigned offset = 0;
        unsigned unused;
        if (in_use >> part & 1) __cpuid_count(0xd, part, length, offset, unused, unused);
        if (offset + length > size && offset + length < LARGEST_STATE) size = offset + length;
    }
    struct {
        uint32_t mark, whole_size;
        uint64_t parts;
        uint32_t size, padding[7];
    } marks = {FIRST_MARK, size + sizeof(uint32_t), in_use | 3, size, {0}};
    memcpy(vectors + MARKS_AT, &marks, sizeof marks);
    memcpy(vectors + size, &(uint32_t){LAST_MARK}, sizeof(uint32_t));
    return marks.whole_size;
}

static ucontext_t context_of(const struct arch_state *state, uint64_t vectors_at) {
    struct user_regs_struct r = resumed_registers(state);
    const unsigned long long values[] = {r.r8,
                                         r.r9,
                                         r.r10,
                                         r.r11,
                                         r.r12,
                                         r.r13,
                                         r.r14,
                                         r.r15,
                                         r.rdi,
                                         r.rsi,
                                         r.rbp,
                                         r.rbx,
                                         r.rdx,
                                         r.rax,
                                         r.rcx,
                                         r.rsp,
                                         r.rip,
                                         r.eflags,
                                         r.cs | r.ss << 48};
    _Static_assert(COUNT_OF(values) == REG_CSGSFS + 1, "in the order of a context");
    /* sigreturn ignores a signal stack that makes no sense, and so leaves the thread its own. */
    ucontext_t context = {.uc_flags = HAS_XSTATE | HAS_EXACT_SS, .uc_stack.ss_flags = 0x7f00};
    memcpy(context.uc_mcontext.gregs, values, sizeof values);
    memcpy(&context.uc_mcontext.fpregs, &vectors_at, sizeof vectors_at);
    memcpy(&context.uc_sigmask, &state->signal_mask, sizeof state->signal_mask);
    return context;
}

bool arch_begin_call(const struct target *target, pid_t thread, const struct arch_state *state,
                     struct arch_call *call) {
    char vectors[LARGEST_STATE + sizeof(uint32_t)];
    memcpy(vectors, state->saved->vectors, LARGEST_STATE);
    size_t size = state->saved->vector_kind == NT_X86_XSTATE ? mark_vectors(vectors) : LEGACY_SIZE;
    uint64_t vectors_at = (call->top - size) & ~UINT64_C(63);
    ucontext_t context = context_of(state, vectors_at);
    call->returned_stack_pointer = (vectors_at - sizeof context) & ~UINT64_C(15);

    struct user_regs_struct general = state->saved->general;
    general.rsp = call->returned_stack_pointer - sizeof call->restorer;
    general.rip = call->function;
    general.rdi = call->arguments[0];
    general.rsi = call->arguments[1];
    general.rax = 0;
    general.orig_rax = ~0ULL;
    general.eflags &= ~(unsigned long long)DIRECTION_FLAG;
    return target_write(target, vectors_at, vectors, size) &&
           target_write(target, call->returned_stack_pointer, &context, sizeof context) &&
           target_write(target, general.rsp, &call->restorer, sizeof call->restorer) &&
           ptrace(PTRACE_SETREGS, thread, NULL, &general) == 0;
}

long arch_system_call(pid_t thread, uint64_t *stack_pointer) {
    struct user_regs_struct general;
    if (ptrace(PTRACE_GETREGS, thread, NULL, &general) != 0) return -1;
    *stack_pointer = general.rsp;
    return (long)general.rax == -ENOSYS ? (long)general.orig_rax : -1;
}

static bool restore(pid_t thread, const struct arch_state *state,
                    const struct user_regs_struct *general) {
    struct iovec vectors = {state->saved->vectors, state->saved->vector_size};
    ptrace(PTRACE_SETSIGMASK, thread, sizeof state->signal_mask, &state->signal_mask);
    ptrace(PTRACE_SETREGSET, thread, (long)state->saved->vector_kind, &vectors);
    return ptrace(PTRACE_SETREGS, thread, NULL, general) == 0;
}

bool arch_restore_roughly(pid_t thread, const struct arch_state *state) {
    struct user_regs_struct general = resumed_registers(state);
    return restore(thread, state, &general);
}

bool arch_restore(pid_t thread, const struct arch_state *state) {
    return restore(thread, state, &state->saved->general);
}

long arch_find_restorer(const char *code, size_t size) {
    static const char stub[] = "\x48\xc7\xc0\x0f\0\0\0\x0f\x05"; /* mov $15, %rax; syscall */
    const char *found = memmem(code, size, stub, sizeof stub - 1);
    return found ? found - code : -1;
}

int64_t arch_errno_offset(const struct target *target, uint64_t errno_location) {
    enum { LOAD_LENGTH = 7 };
    unsigned char code[32];
    if (!target_read(target, errno_location, code, sizeof code)) return 0;
    for (size_t i = 0; i + LOAD_LENGTH <= sizeof code; i++) {
        /* mov or add, from a slot at a distance from the next instruction, into %rax */
        if (code[i] != 0x48 || (code[i + 1] != 0x8b && code[i + 1] != 0x03) || code[i + 2] != 0x05)
            continue;
        int32_t distance;
        memcpy(&distance, code + i + 3, sizeof distance);
        int64_t offset = 0;
        target_read(target, errno_location + i + LOAD_LENGTH + distance, &offset, sizeof offset);
        return offset < 0 ? offset : 0;
    }
    return 0;
}
