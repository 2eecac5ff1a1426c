/* Before a tracer sees a thread, the kernel has forgotten that it was in a system call. If the
 * call is to start again, pc is already back at it; if not, x0 is already its result. */
#include <link.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include "arch_stopped.h"
#include "instructions.h"
#include "runtime/os/linux/proc/proc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/space.h"
#include "runtime/util/text.h"

static bool is_system_call(uintptr_t address) {
    return os_can_read(address) && *(const instruction *)address == SYSTEM_CALL;
}

static bool was_cut_short(const struct user_regs_struct *general) {
    return (long)general->regs[0] == -EINTR && is_system_call(general->pc - sizeof(instruction));
}

void arch_notice_stop(arch_stopped_registers *of, int signal) {
    of->has_signal = signal != 0;
    of->is_in_call = is_system_call(of->general.pc) || was_cut_short(&of->general);
    struct iovec pointer = {&of->thread_pointer, sizeof of->thread_pointer};
    SYSCALL(ptrace, PTRACE_GETREGSET, of->thread, NT_ARM_TLS, &pointer);
}

/* A result will overwrite the first argument, and the kernel's copy cannot be read. */
void arch_prepare_stop(arch_stopped_registers *of, long thread) {
    of->thread = thread;
    char line[256];
    proc_read(proc_path_of("/proc/", (uint64_t)thread, "/syscall").text, line, sizeof line);
    const char *rest = line;
    proc_number(&rest, 10);
    for (int i = 0; i < ARCH_CALL_WORDS && (rest = text_after(rest, " 0x")); i++)
        of->call_before[i] = proc_number(&rest, 16);
}

bool arch_restart_stopped_call(arch_stopped_registers *of) {
    struct user_regs_struct *general = &of->general;
    const uint64_t *before = of->call_before;
    if (of->has_signal || !was_cut_short(general) || general->regs[8] == SYS_close ||
        memcmp(before + 1, general->regs + 1, 5 * sizeof *before) != 0 ||
        before[6] != general->sp || before[7] != general->pc)
        return false;
    general->regs[0] = before[0];
    general->pc -= sizeof(instruction);
    return true;
}

/* Those that a handler is about to take: pending, not blocked, and caught. */
static os_signal_mask signals_due(long thread) {
    struct proc_field masks[] = {
        {.name = "SigPnd:"}, {.name = "ShdPnd:"}, {.name = "SigBlk:"}, {.name = "SigCgt:"}};
    for (size_t i = 0; i < COUNT_OF(masks); i++) masks[i].is_hexadecimal = true;
    proc_read_fields(proc_path_of("/proc/", (uint64_t)thread, "/status").text, masks,
                     COUNT_OF(masks));
    return (masks[0].value | masks[1].value) & ~masks[2].value & masks[3].value;
}

/* A signal that came during the stop must end the wait, not be handled just before it starts
 * again. So the thread is led into its call with every signal blocked. Without such a signal
 * that would do harm, as being let go there also ends the wait. */
int arch_prepare_release(const arch_stopped_registers *of) {
    os_signal_mask mask = 0;
    os_signal_mask all = ~mask;
    int status = 0;
    os_signal_mask due = is_system_call(of->general.pc) ? signals_due(of->thread) : 0;
    if (!due || SYSCALL(ptrace, PTRACE_GETSIGMASK, of->thread, sizeof mask, &mask) != 0) return 0;
    SYSCALL(ptrace, PTRACE_SETSIGMASK, of->thread, sizeof all, &all);
    if (SYSCALL(ptrace, PTRACE_SYSCALL, of->thread) == 0)
        SYSCALL(wait4, of->thread, &status, __WALL, 0);
    SYSCALL(ptrace, PTRACE_SETSIGMASK, of->thread, sizeof mask, &mask);
    return WIFSTOPPED(status) && status >> 8 == SIGSTOP ? SIGSTOP : 0;
}

/* A library's code lies between its start and its dynamic section. */
static void forget_if_in_c_library(void *address, uintptr_t record) {
    const struct link_map *module = (const struct link_map *)record;
    struct address_range code = {module->l_addr, (uintptr_t)module->l_ld - module->l_addr};
    if (range_holds(code, (uintptr_t)pthread_self) && range_holds(code, *(uintptr_t *)address))
        *(uintptr_t *)address = 0;
}

/* The way back takes a register, and a system call leaves none free. The C library's wrappers keep
 * nothing in x17, which any call through a stub would change; other code may. */
void arch_park(arch_stopped_registers *of, struct arch_parked *kept) {
    extern INTERNAL const char arch_park_code[];
    unsigned long long *x = of->general.regs;
    uintptr_t elsewhere = of->general.pc;
    os_each_module_record(forget_if_in_c_library, &elsewhere);
    if (elsewhere) return;
    *kept = (struct arch_parked){x[0], x[1], x[2], x[3], x[8], of->general.pc, kept->time};
    of->general.pc = (uintptr_t)arch_park_code;
    x[0] = x[1] = x[3] = 0;
    x[2] = (uintptr_t)&kept->time;
    x[8] = SYS_ppoll;
    x[17] = (uintptr_t)kept;
}
