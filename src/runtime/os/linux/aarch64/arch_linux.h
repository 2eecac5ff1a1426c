/* arch_linux.h: what the Linux layer must know of aarch64. */
#pragma once
#include <elf.h>
#include <ucontext.h>

#include "arch.h"

enum { ARCH_ELF_MACHINE = EM_AARCH64 };
/* As a seccomp filter is told it: 64 bits, little-endian. */
#define ARCH_AUDIT_TYPE (0xc0000000U | ARCH_ELF_MACHINE)
#define ARCH_VDSO_CLOCK "__kernel_clock_gettime"

#define arch_is_fork_call(number) false /* there is only clone */

/* A failure is a negative errno; the program's errno is never touched. */
ALWAYS_INLINE long arch_syscall(long number, long a, long b, long c, long d, long e, long f) {
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    register long x8 __asm__("x8") = number; /* the kernel changes it to resume a timed wait */
    __asm__ volatile("svc #0"
                     : "+r"(x0), "+r"(x8)
                     : "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

/* Where memory has tags, a pointer must carry the right one. This lets the calling thread read with
 * any, and gives what arch_resume_tag_checks needs. */
long arch_suspend_tag_checks(void);
void arch_resume_tag_checks(long control);

/* Whether a relocation of this type stores a symbol's address. */
ALWAYS_INLINE bool arch_is_import(uint32_t type) {
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT || type == R_AARCH64_ABS64;
}

ALWAYS_INLINE void arch_registers_of_context(const ucontext_t *context, struct registers *out) {
    for (int i = 0; i <= ARCH_LINK_REGISTER; i++) out->values[i] = context->uc_mcontext.regs[i];
    out->values[ARCH_STACK_REGISTER] = context->uc_mcontext.sp;
    out->ip = out->values[ARCH_REGISTER_COUNT - 1] = context->uc_mcontext.pc;
    out->known = ((uint64_t)1 << ARCH_REGISTER_COUNT) - 1;
}

/* Where the function of a context fresh from makecontext will return to. */
ALWAYS_INLINE uintptr_t arch_context_return_address(const ucontext_t *context) {
    return context->uc_mcontext.regs[ARCH_LINK_REGISTER];
}
