/* arch_signalled.h: a thread's state on x86-64 Linux, as a signal's frame has it. */
#pragma once
#include <errno.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "arch_stopped.h"
#include "runtime/os/modules.h"

enum { SYSTEM_CALL_BYTES = 2 };

static inline uintptr_t arch_signalled_sp(const ucontext_t *of) {
    return (uintptr_t)of->uc_mcontext.gregs[REG_RSP];
}

static inline struct address_range arch_signalled_registers(const ucontext_t *of) {
    return (struct address_range){(uintptr_t)of->uc_mcontext.gregs, REG_RIP * sizeof(greg_t)};
}

/* The instruction leaves its end in rcx, and the kernel moves rip back to restart it. */
static inline bool arch_signalled_in_call(const ucontext_t *of) {
    greg_t ahead = of->uc_mcontext.gregs[REG_RCX] - of->uc_mcontext.gregs[REG_RIP];
    return ahead == 0 || ahead == SYSTEM_CALL_BYTES;
}

static inline bool arch_signalled_call_failed(const ucontext_t *of) {
    const greg_t *registers = of->uc_mcontext.gregs;
    return registers[REG_RCX] == registers[REG_RIP] && registers[REG_RAX] == -EINTR;
}

/* The result has replaced the call's number, but most wrappers load it in the instruction before.
 * False if it is not found there, or is not that of a call that only waits. */
static inline bool arch_restart_signalled_call(ucontext_t *of) {
    static const uint8_t waits[][2] = {
#define WAIT(name) {SYS_##name & 0xff, SYS_##name >> 8}
        WAIT(poll),       WAIT(ppoll),         WAIT(select),          WAIT(pselect6),
        WAIT(epoll_wait), WAIT(epoll_pwait),   WAIT(nanosleep),       WAIT(clock_nanosleep),
        WAIT(pause),      WAIT(rt_sigsuspend), WAIT(rt_sigtimedwait), WAIT(futex),
        WAIT(accept),     WAIT(accept4),       WAIT(recvfrom),        WAIT(recvmsg),
        WAIT(semtimedop), WAIT(msgrcv),
#undef WAIT
    };
    greg_t *registers = of->uc_mcontext.gregs;
    uint8_t code[] = {0xb8, 0, 0, 0, 0, 0x0f, 0x05}; /* mov $NUMBER, %eax; syscall */
    uintptr_t start = (uintptr_t)registers[REG_RIP] - sizeof code;
    if (!os_can_read(start) || !os_can_read(start + sizeof code - 1)) return false;
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        memcpy(code + 1, waits[i], sizeof waits[i]);
        if (memcmp((const void *)start, code, sizeof code) != 0) continue;
        registers[REG_RAX] = waits[i][0] | waits[i][1] << 8;
        registers[REG_RIP] -= SYSTEM_CALL_BYTES;
        return true;
    }
    return false;
}

/* Across a call they hold nothing but leftovers. See the kernel's asm/sigcontext.h. */
static inline struct address_range arch_signalled_vectors(const ucontext_t *of, bool is_in_call) {
    enum { FIRST_AT = 160, LEGACY_END = 416, MAGIC_AT = 464, SIZE_AT = 480, MAGIC = 0x46505853 };
    const uint32_t *words = (const void *)of->uc_mcontext.fpregs;
    if (is_in_call || !words) return (struct address_range){0};
    size_t end =
        words[MAGIC_AT / 4] == MAGIC ? smaller(words[SIZE_AT / 4], ARCH_VECTOR_BYTES) : LEGACY_END;
    return (struct address_range){(uintptr_t)words + FIRST_AT, end - FIRST_AT};
}
