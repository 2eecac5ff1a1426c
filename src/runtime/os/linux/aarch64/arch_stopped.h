/* arch_stopped.h: a thread's state on aarch64 Linux, as ptrace and the C library lay it out. */
#pragma once
#include <elf.h>
#include <pthread.h>
#include <sys/user.h>
#include <time.h>

#include "arch.h"

enum { ARCH_CALL_WORDS = 8 }; /* as /proc gives them: six arguments, sp and pc */

/* ptrace gives the first member, and the functions below the rest. */
typedef struct {
    struct user_regs_struct general;
    uintptr_t thread_pointer;
    long thread;
    uint64_t call_before[ARCH_CALL_WORDS];
    bool is_in_call, has_signal;
} arch_stopped_registers;

/* A callee keeps v8 to v15 for its caller, and compilers park pointers there. */
enum {
    ARCH_VECTOR_SET = NT_PRFPREG,
    ARCH_VECTOR_BYTES = 32 * 16,
    ARCH_KEPT_VECTORS_AT = 8 * 16,
    ARCH_KEPT_VECTOR_BYTES = 8 * 16,
};

/* The descriptor ends where the thread pointer points, at the TLS table's address. */
ALWAYS_INLINE uintptr_t arch_descriptor_size(void) {
    return (uintptr_t)__builtin_thread_pointer() - (uintptr_t)pthread_self();
}

#define ARCH_DESCRIPTOR_TLS_TABLE (arch_descriptor_size() / sizeof(uintptr_t))

/* Just before the thread is interrupted. */
void arch_prepare_stop(arch_stopped_registers *of, long thread);
/* First at each stop. `signal` is about to be taken. */
void arch_notice_stop(arch_stopped_registers *of, int signal);
/* Last at each stop, unless a signal awaits. Gives one that does by now, or 0. */
int arch_prepare_release(const arch_stopped_registers *of);

ALWAYS_INLINE uintptr_t arch_stopped_sp(const arch_stopped_registers *of) { return of->general.sp; }
ALWAYS_INLINE uintptr_t arch_stopped_descriptor(const arch_stopped_registers *of) {
    return of->thread_pointer - arch_descriptor_size();
}
ALWAYS_INLINE bool arch_stopped_in_call(const arch_stopped_registers *of) { return of->is_in_call; }

/* A stop makes epoll_wait, sigtimedwait and a few others fail with EINTR. This has them start
 * again. False if there is nothing to change. */
bool arch_restart_stopped_call(arch_stopped_registers *of);

struct arch_parked {
    uint64_t x0, x1, x2, x3, x8, pc;
    struct timespec time;
};

/* Makes a thread that was stopped in a call sleep for `kept->time` first, and then go on. */
void arch_park(arch_stopped_registers *of, struct arch_parked *kept);
