/* arch_signalled.h: a thread's state on aarch64 Linux, as a signal's frame has it. */
#pragma once
#include <errno.h>
#include <ucontext.h>

#include "arch_stopped.h"
#include "instructions.h"
#include "runtime/os/modules.h"

static inline uintptr_t arch_signalled_sp(const ucontext_t *of) { return of->uc_mcontext.sp; }

static inline struct address_range arch_signalled_registers(const ucontext_t *of) {
    return (struct address_range){(uintptr_t)of->uc_mcontext.regs, sizeof of->uc_mcontext.regs};
}

static inline bool is_system_call_at(uintptr_t address) {
    return os_can_read(address) && *(const instruction *)address == SYSTEM_CALL;
}

static inline bool arch_signalled_call_failed(const ucontext_t *of) {
    return (long)of->uc_mcontext.regs[0] == -EINTR &&
           is_system_call_at(of->uc_mcontext.pc - sizeof(instruction));
}

static inline bool arch_signalled_in_call(const ucontext_t *of) {
    return is_system_call_at(of->uc_mcontext.pc) || arch_signalled_call_failed(of);
}

/* The result has replaced the call's first argument. */
static inline bool arch_restart_signalled_call(const ucontext_t *of) {
    (void)of;
    return false;
}

/* They are in the frame's first record, after its head and two status words. */
static inline struct address_range arch_signalled_vectors(const ucontext_t *of, bool is_in_call) {
    enum { MAGIC = 0x46508001, FIRST_AT = 16 };
    uintptr_t record = (uintptr_t)of->uc_mcontext.__reserved;
    if (*(const uint32_t *)record != MAGIC) return (struct address_range){0};
    return is_in_call ? (struct address_range){record + FIRST_AT + ARCH_KEPT_VECTORS_AT,
                                               ARCH_KEPT_VECTOR_BYTES}
                      : (struct address_range){record + FIRST_AT, ARCH_VECTOR_BYTES};
}
