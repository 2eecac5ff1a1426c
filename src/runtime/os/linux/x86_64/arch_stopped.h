/* arch_stopped.h: a thread's state on x86-64 Linux, as ptrace and the C library lay it out. */
#pragma once
#include <elf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <sys/user.h>
#include <time.h>

#include "arch.h"

typedef struct user_regs_struct arch_stopped_registers;

/* Up to the end of AVX-512's; the kernel gives as much as there is. */
enum { ARCH_VECTOR_SET = NT_X86_XSTATE, ARCH_VECTOR_BYTES = 2688 };
/* A callee keeps none of them for its caller. */
enum { ARCH_KEPT_VECTORS_AT = 0, ARCH_KEPT_VECTOR_BYTES = 0 };

/* The general registers say all that there is to know of a stop, and the kernel ends it well. */
ALWAYS_INLINE void arch_prepare_stop(const arch_stopped_registers *of, long thread) {
    (void)of, (void)thread;
}
ALWAYS_INLINE void arch_notice_stop(const arch_stopped_registers *of, int signal) {
    (void)of, (void)signal;
}
ALWAYS_INLINE int arch_prepare_release(const arch_stopped_registers *of) {
    (void)of;
    return 0;
}

ALWAYS_INLINE uintptr_t arch_stopped_sp(const arch_stopped_registers *of) { return of->rsp; }
ALWAYS_INLINE uintptr_t arch_stopped_descriptor(const arch_stopped_registers *of) {
    return of->fs_base;
}
ALWAYS_INLINE bool arch_stopped_in_call(const arch_stopped_registers *of) {
    return (long)of->orig_rax >= 0;
}

/* The kernel's own results for a call that is to start again. */
enum { RESTART_IF_ASKED = 512, RESTART_UNLESS_HANDLED = 514, RESTART_REMAINDER = 516 };

/* A stop makes epoll_wait, sigtimedwait and a few others fail with EINTR. With this code of the
 * kernel's instead, they start again unless a handler runs. False if there is nothing to change. */
ALWAYS_INLINE bool arch_restart_stopped_call(arch_stopped_registers *of) {
    if (!arch_stopped_in_call(of) || (long)of->rax != -EINTR || of->orig_rax == SYS_close)
        return false;
    of->rax = -RESTART_UNLESS_HANDLED;
    return true;
}

struct arch_parked {
    uint64_t rip, rax, rdi, rsi, rdx, r10, r9;
    struct timespec time;
};

/* Makes a thread that was stopped in a call sleep for `kept->time` first, and then go on as it
 * would have. ppoll leaves alone the kernel's note of how to resume a timed wait. */
ALWAYS_INLINE void arch_park(arch_stopped_registers *of, struct arch_parked *kept) {
    enum { CALL_BYTES = 2 };
    extern INTERNAL const char arch_park_code[];
    long failure = -(long)of->rax;
    if (failure == RESTART_REMAINDER ||
        (failure >= RESTART_IF_ASKED && failure <= RESTART_UNLESS_HANDLED)) {
        of->rax = failure == RESTART_REMAINDER ? SYS_restart_syscall : of->orig_rax;
        of->rip -= CALL_BYTES;
    }
    *kept = (struct arch_parked){of->rip, of->rax, of->rdi, of->rsi,
                                 of->rdx, of->r10, of->r9,  kept->time};
    of->rip = (uintptr_t)arch_park_code;
    of->orig_rax = UINT64_MAX;
    of->rax = SYS_ppoll;
    of->rdi = of->rsi = of->r10 = 0;
    of->rdx = (uintptr_t)&kept->time;
    of->r9 = (uintptr_t)kept;
}

/* The word of a thread's descriptor that has the address of its table of TLS blocks. */
enum { ARCH_DESCRIPTOR_TLS_TABLE = 1 };
