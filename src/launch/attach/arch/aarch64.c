/* Before a tracer sees a thread, the kernel has forgotten that it was in a system call. If the
 * call is to start again, pc is already back at it; if not, x0 is already its result. */
#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/ucontext.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "launch/attach/arch.h"

const unsigned arch_elf_type = EM_AARCH64;

#define SYSTEM_CALL 0xd4000001U /* svc #0 */
#define BRANCH_TYPE 0xc00U      /* in pstate: which landing pad must come next */

enum { INSTRUCTION = 4, NUMBER_REGISTER = 8, LEAVING_REGISTER = 7, LINK_REGISTER = 30 };
enum { VECTORS_MARK = 0x46508001, LARGEST_STATE = 16384 };

static const uint32_t restorer_code[] = {0xd2801168, SYSTEM_CALL}; /* mov x8, #139 */

struct saved_registers {
    struct user_regs_struct general;
    struct user_fpsimd_struct vectors;
    struct proc_syscall call_before;
    uint64_t timed_wait;  /* the number of the call that x8 is to resume, or 0 */
    size_t scalable_size; /* 0 without SVE, whose registers include `vectors` */
    char scalable[LARGEST_STATE];
};

struct signal_frame {
    siginfo_t info;
    ucontext_t context;
};

/* These give the number of bytes, or 0. */
static size_t get_registers(pid_t thread, int set, void *buffer, size_t size) {
    struct iovec vector = {buffer, size};
    return ptrace(PTRACE_GETREGSET, thread, (long)set, &vector) == 0 ? vector.iov_len : 0;
}

static size_t set_registers(pid_t thread, int set, void *buffer, size_t size) {
    struct iovec vector = {buffer, size};
    return ptrace(PTRACE_SETREGSET, thread, (long)set, &vector) == 0 ? size : 0;
}

static bool get_general(pid_t thread, struct user_regs_struct *out) {
    return get_registers(thread, NT_PRSTATUS, out, sizeof *out);
}

static bool set_general(pid_t thread, struct user_regs_struct general) {
    return set_registers(thread, NT_PRSTATUS, &general, sizeof general);
}

static void set_call_number(pid_t thread, int number) {
    set_registers(thread, NT_ARM_SYSTEM_CALL, &number, sizeof number);
}

static bool is_system_call(pid_t thread, uint64_t address) {
    uint64_t word = (uint64_t)ptrace(PTRACE_PEEKTEXT, thread, address & ~UINT64_C(7), NULL);
    return (uint32_t)(word >> 8 * (address & INSTRUCTION)) == SYSTEM_CALL;
}

/* The result will overwrite the first argument, and after the stop that cannot be read. */
void arch_prepare_stop(pid_t thread, struct arch_state *state) {
    state->saved = xcalloc(1, sizeof *state->saved);
    state->saved->call_before = proc_syscall(thread);
}

/* The kernel never repeats epoll_wait and a few more. */
static void repeat_failed_wait(pid_t thread, struct saved_registers *saved) {
    struct user_regs_struct *general = &saved->general;
    const struct proc_syscall *before = &saved->call_before;
    if (memcmp(before->arguments + 1, general->regs + 1, 5 * sizeof(uint64_t)) != 0 ||
        before->stack_pointer != general->sp || before->address != general->pc)
        return;
    general->regs[0] = before->arguments[0];
    general->pc -= INSTRUCTION;
    set_general(thread, *general);
}

/* With signals blocked, lets a thread that is at a system call go as far as its entry. Gives the
 * status of the next stop, which is immediate. */
static int lead_into_call(pid_t thread) {
    uint64_t mask = 0;
    int status = 0;
    if (ptrace(PTRACE_GETSIGMASK, thread, sizeof mask, &mask) != 0) return 0;
    ptrace(PTRACE_SETSIGMASK, thread, sizeof mask, &(uint64_t){UINT64_MAX});
    if (ptrace(PTRACE_SYSCALL, thread, NULL, NULL) == 0) waitpid(thread, &status, __WALL);
    ptrace(PTRACE_SETSIGMASK, thread, sizeof mask, &mask);
    return status;
}

/* A timed wait goes on with what is left of it under another call's number, but the kernel puts
 * that in x8 only on the way out of the stop. So the call is entered, and taken back. */
bool arch_settle(pid_t thread, struct arch_state *state, int *signal) {
    struct user_regs_struct general = state->saved->general;
    long number = (long)general.regs[NUMBER_REGISTER];
    if (!is_system_call(thread, general.pc) ||
        (number != SYS_nanosleep && number != SYS_clock_nanosleep && number != SYS_futex))
        return true;
    int status = lead_into_call(thread);
    struct user_regs_struct entered;
    if (status >> 8 == (SIGTRAP | 0x80) && get_general(thread, &entered)) {
        general.regs[NUMBER_REGISTER] = entered.regs[NUMBER_REGISTER];
        state->saved->general = general;
        state->saved->timed_wait = (uint64_t)number;
        set_call_number(thread, -1);
        set_general(thread, general);
        ptrace(PTRACE_INTERRUPT, thread, NULL, NULL);
        ptrace(PTRACE_CONT, thread, NULL, NULL);
        waitpid(thread, &status, __WALL);
    }
    *signal = WIFSTOPPED(status) && !(status >> 16) ? WSTOPSIG(status) : 0;
    return status >> 8 == (PTRACE_EVENT_STOP << 8 | SIGTRAP);
}

static bool is_about_to_handle_signal(pid_t thread) {
    struct proc_status status;
    return proc_status(thread, &status) &&
           status.pending_signals & ~status.blocked_signals & status.caught_signals;
}

/* A signal that came during the stop must end the wait, not be handled just before it. Without
 * one, the thread stays where it is: being let go at a call's entry also ends the wait. */
int arch_prepare_release(pid_t thread) {
    struct user_regs_struct general;
    if (!get_general(thread, &general) || !is_system_call(thread, general.pc) ||
        !is_about_to_handle_signal(thread))
        return 0;
    return lead_into_call(thread) >> 8 == SIGSTOP ? SIGSTOP : 0;
}

bool arch_save(pid_t thread, bool has_signal, struct arch_state *out) {
    struct saved_registers *saved = out->saved;
    struct user_regs_struct *general = &saved->general;
    if (!get_general(thread, general)) return false;
    long number = (long)general->regs[NUMBER_REGISTER];
    bool is_leaving = is_system_call(thread, general->pc - INSTRUCTION);
    if (is_leaving && !has_signal && number != SYS_close && (long)general->regs[0] == -EINTR)
        repeat_failed_wait(thread, saved);
    out->was_waiting = is_system_call(thread, general->pc);
    out->system_call = out->was_waiting || is_leaving ? number : -1;
    out->stack_pointer = general->sp;
    memcpy(out->arguments, general->regs, sizeof out->arguments);
    saved->scalable_size = get_registers(thread, NT_ARM_SVE, saved->scalable, LARGEST_STATE);
    return ptrace(PTRACE_GETSIGMASK, thread, sizeof out->signal_mask, &out->signal_mask) == 0 &&
           get_registers(thread, NT_ARM_TLS, &out->thread_pointer, sizeof out->thread_pointer) &&
           get_registers(thread, NT_PRFPREG, &saved->vectors, sizeof saved->vectors);
}

uint64_t arch_free_stack(const struct arch_state *state) { return state->stack_pointer; }

static void fill_context(const struct arch_state *state, ucontext_t *context) {
    const struct saved_registers *saved = state->saved;
    /* sigreturn ignores a signal stack that makes no sense, and so leaves the thread its own. */
    context->uc_stack.ss_flags = 0x7f00;
    memcpy(&context->uc_sigmask, &state->signal_mask, sizeof state->signal_mask);
    memcpy(context->uc_mcontext.regs, saved->general.regs, sizeof saved->general.regs);
    /* sigreturn forgets what was left of a timed wait, so it must start afresh. */
    if (saved->timed_wait) context->uc_mcontext.regs[NUMBER_REGISTER] = saved->timed_wait;
    context->uc_mcontext.sp = saved->general.sp;
    context->uc_mcontext.pc = saved->general.pc;
    context->uc_mcontext.pstate = saved->general.pstate;
    struct {
        uint32_t mark, size, status, control;
        char values[sizeof saved->vectors.vregs];
    } vectors = {VECTORS_MARK, sizeof vectors, saved->vectors.fpsr, saved->vectors.fpcr, {0}};
    memcpy(vectors.values, saved->vectors.vregs, sizeof vectors.values);
    memcpy(context->uc_mcontext.__reserved, &vectors, sizeof vectors);
}

bool arch_begin_call(const struct target *target, pid_t thread, const struct arch_state *state,
                     struct arch_call *call) {
    struct signal_frame frame = {0};
    fill_context(state, &frame.context);
    call->returned_stack_pointer = (call->top - sizeof frame) & ~UINT64_C(15);

    struct user_regs_struct general = state->saved->general;
    general.sp = call->returned_stack_pointer;
    general.pc = call->function;
    general.regs[0] = call->arguments[0];
    general.regs[1] = call->arguments[1];
    general.regs[LINK_REGISTER] = call->restorer;
    general.pstate &= ~(unsigned long long)BRANCH_TYPE;
    return target_write(target, general.sp, &frame, sizeof frame) && set_general(thread, general);
}

/* For the length of the stop, the kernel puts in x7 whether the thread is leaving. */
long arch_system_call(pid_t thread, uint64_t *stack_pointer) {
    struct user_regs_struct general;
    if (!get_general(thread, &general)) return -1;
    *stack_pointer = general.sp;
    return general.regs[LEAVING_REGISTER] ? -1 : (long)general.regs[NUMBER_REGISTER];
}

/* x7 cannot be set at this stop. The thread is safe at the start of the sigreturn stub. */
bool arch_restore_roughly(pid_t thread, const struct arch_state *state) {
    (void)state;
    struct user_regs_struct general;
    if (!get_general(thread, &general)) return false;
    general.pc -= sizeof restorer_code;
    set_call_number(thread, -1);
    return set_general(thread, general);
}

bool arch_restore(pid_t thread, const struct arch_state *state) {
    struct saved_registers *saved = state->saved;
    ptrace(PTRACE_SETSIGMASK, thread, sizeof state->signal_mask, &state->signal_mask);
    set_registers(thread, NT_PRFPREG, &saved->vectors, sizeof saved->vectors);
    if (saved->scalable_size)
        set_registers(thread, NT_ARM_SVE, saved->scalable, saved->scalable_size);
    return set_general(thread, saved->general);
}

long arch_find_restorer(const char *code, size_t size) {
    for (size_t at = 0; at + sizeof restorer_code <= size; at += INSTRUCTION)
        if (memcmp(code + at, restorer_code, sizeof restorer_code) == 0) return (long)at;
    return -1;
}

/* It loads the offset with `adrp xN, PAGE` and then `ldr xM, [xN, OFFSET]`. */
int64_t arch_errno_offset(const struct target *target, uint64_t errno_location) {
    uint32_t code[8];
    if (!target_read(target, errno_location, code, sizeof code)) return 0;
    uint64_t page = 0;
    for (size_t i = 0; i < COUNT_OF(code); i++) {
        if ((code[i] & 0x9f000000) == 0x90000000) {
            uint64_t pages = (code[i] >> 5 & 0x7ffff) << 2 | (code[i] >> 29 & 3);
            page = ((errno_location + i * INSTRUCTION) >> 12) + (pages ^ 1 << 20) - (1 << 20);
        } else if (page && (code[i] & 0xffc00000) == 0xf9400000) {
            int64_t offset = 0;
            uint64_t slot = page << 12 | (code[i] >> 10 & 0xfff) * sizeof offset;
            return target_read(target, slot, &offset, sizeof offset) && offset > 0 ? offset : 0;
        }
    }
    return 0;
}
