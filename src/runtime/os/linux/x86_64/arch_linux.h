/* arch_linux.h: what the Linux layer must know of x86-64. */
#pragma once
#include <elf.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "arch.h"

enum { ARCH_ELF_MACHINE = EM_X86_64 };
/* As a seccomp filter is told it: 64 bits, little-endian. */
#define ARCH_AUDIT_TYPE (0xc0000000U | ARCH_ELF_MACHINE)
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"

ALWAYS_INLINE bool arch_is_fork_call(long number) { return number == SYS_fork; }

/* A failure is a negative errno; the program's errno is never touched. */
ALWAYS_INLINE long arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return result;
}

/* Memory has no tags. */
ALWAYS_INLINE long arch_suspend_tag_checks(void) { return 0; }
ALWAYS_INLINE void arch_resume_tag_checks(long control) { (void)control; }

/* Whether a relocation of this type stores a symbol's address. */
ALWAYS_INLINE bool arch_is_import(uint32_t type) {
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

ALWAYS_INLINE void arch_registers_of_context(const ucontext_t *context, struct registers *out) {
    static const uint8_t in_dwarf_order[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        out->values[i] = (uintptr_t)context->uc_mcontext.gregs[in_dwarf_order[i]];
    out->ip = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    out->known = (1U << ARCH_REGISTER_COUNT) - 1;
}

/* Where the function of a context fresh from makecontext will return to. */
ALWAYS_INLINE uintptr_t arch_context_return_address(const ucontext_t *context) {
    return *(const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}
