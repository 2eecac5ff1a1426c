/* Go ends a process by a system call of its own, and has no hook before it. So the one function
 * that makes the call is changed to jump here. It never returns, so Go never sees our frames. */
#include "runtime/hooks/linux/startup.h"

#include <linux/futex.h>
#include <sys/mman.h>

#include "arch_go.h"
#include "runtime/core/process.h"
#include "runtime/hooks/linux/lifecycle.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/leaks/leaks.h"

/* Every program that uses cgo exports this. The runtime's assembly files are linked together. */
#define LANDMARK "_cgo_topofstack"
enum { MAX_AFTER_LANDMARK = 128 << 10 };

/* The start of `g` in Go's runtime2.go. An `m`, which is a thread, starts with the address of the
 * goroutine that stands for the thread's own stack, on which C code runs. */
struct goroutine {
    uintptr_t stack_low, stack_high, unused[4];
    uintptr_t thread, saved_sp;
};

struct exit_call {
    int status;
    uintptr_t goroutine, sp;
};

static bool read_memory(uintptr_t address, void *out, size_t size) {
    if (!memory_can_probe() || !os_can_read(address) || !os_can_read(address + size - 1))
        return false;
    memcpy(out, (const void *)address, size);
    return true;
}

static bool is_on_stack_of(const struct goroutine *goroutine, uintptr_t sp) {
    return goroutine->stack_low < sp && sp <= goroutine->stack_high;
}

/* The latest calls to C have left pointers in the dead parts of two stacks, which would hide leaks.
 * Clears the goroutine's, and returns where the thread's ends. If Go's records are not as expected,
 * both count as roots. */
static uintptr_t drop_dead_stack(struct exit_call call) {
    struct goroutine own, system;
    uintptr_t address = 0;
    if (!read_memory(call.goroutine, &own, sizeof own) || !is_on_stack_of(&own, call.sp) ||
        !read_memory(own.thread, &address, sizeof address) || address == call.goroutine ||
        !read_memory(address, &system, sizeof system) || system.thread != own.thread ||
        !is_on_stack_of(&system, system.saved_sp) || os_on_signal_stack())
        return call.sp;
    for (uintptr_t *word = (uintptr_t *)own.stack_low; (uintptr_t)(word + 1) <= call.sp; word++)
        if (LOAD_RELAXED(*word)) *word = 0; /* untouched pages stay so */
    return system.saved_sp;
}

static void end_process(void *argument) {
    struct exit_call call = *(const struct exit_call *)argument;
    os_signals_block(); /* Go's handlers would find a goroutine that is not on its stack */
    struct exit_state noted = {.status = call.status, .registers.known = 1U << ARCH_STACK_REGISTER};
    noted.registers.values[ARCH_STACK_REGISTER] = drop_dead_stack(call);
    exit_state = &noted;
    if (process_owns_profile())
        storage_note(NOTE_REMARK, "all of Go's memory counts as roots, so a pointer in its garbage "
                                  "can hide a lost block");
    lifecycle_end_as_noted();
    arch_syscall(SYS_exit_group, call.status, 0, 0, 0, 0, 0);
}

/* A goroutine's stack has only a few hundred bytes to spare. */
ARCH_CALLED_FROM_GO static void hook_exit(int status, uintptr_t goroutine) {
    static char stack[64 << 10] SPARSE;
    static uint32_t is_taken;
    while (__atomic_exchange_n(&is_taken, 1, __ATOMIC_ACQUIRE))
        arch_syscall(SYS_futex, (long)&is_taken, FUTEX_WAIT_PRIVATE, 1, 0, 0, 0);
    struct exit_call call = {status, goroutine, (uintptr_t)__builtin_frame_address(0)};
    arch_call_on_stack(end_process, &call, stack + sizeof stack);
}

/* The pages stay executable throughout, so a policy that forbids this leaves them as they were. */
static void redirect(uintptr_t function) {
    uintptr_t start = function & ~(os_page_size() - 1);
    size_t size = function + ARCH_GO_EXIT_BYTES - start;
    if (SYSCALL(mprotect, start, size, PROT_READ | PROT_WRITE | PROT_EXEC) != 0) return;
    arch_redirect_go_exit((uint8_t *)function, hook_exit);
    SYSCALL(mprotect, start, size, PROT_READ | PROT_EXEC);
}

void go_watch_exit(void) {
    uintptr_t landmark = (uintptr_t)os_module_function(first_module(), LANDMARK);
    if (!landmark || !leaks_will_scan_at_exit()) return;
    struct address_range code = os_code_around(landmark);
    uintptr_t end = smaller(code.start + code.size, landmark + MAX_AFTER_LANDMARK);
    for (uintptr_t at = round_up(landmark, ARCH_GO_FUNCTION_ALIGNMENT);
         at + ARCH_GO_EXIT_BYTES <= end; at += ARCH_GO_FUNCTION_ALIGNMENT) {
        if (!arch_is_go_exit((const uint8_t *)at)) continue;
        redirect(at);
        return;
    }
}
