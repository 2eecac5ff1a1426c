/* A handler forks before each instruction of the first allocation from a new site, and
 * each child returns into the interrupted call. x86's trap flag does the stepping. */
#include "../common/site.h"
#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

static volatile sig_atomic_t forks, is_child;

enum { TRAP_FLAG = 0x100, VDSO_SIZE = 8192 };

/* A trap that is blocked kills, so changes of the mask are made here, and leave SIGTRAP open. */
static void emulate_masking(ucontext_t *context) {
    greg_t *registers = context->uc_mcontext.gregs;
    if (memcmp((void *)registers[REG_RIP], "\x0f\x05", 2) != 0 ||
        registers[REG_RAX] != SYS_rt_sigprocmask)
        return;
    unsigned long *mask = (unsigned long *)&context->uc_sigmask;
    unsigned long old = *mask;
    const unsigned long *given = (const unsigned long *)registers[REG_RSI];
    if (given && registers[REG_RDI] == SIG_BLOCK) *mask |= *given;
    if (given && registers[REG_RDI] == SIG_UNBLOCK) *mask &= ~*given;
    if (given && registers[REG_RDI] == SIG_SETMASK) *mask = *given;
    sigdelset(&context->uc_sigmask, SIGTRAP);
    if (registers[REG_RDX]) *(unsigned long *)registers[REG_RDX] = old;
    registers[REG_RAX] = 0;
    registers[REG_RIP] += 2;
}

static void on_step(int number, siginfo_t *info, void *argument) {
    (void)info;
    ucontext_t *context = argument;
    int status = number;
    int saved_errno = errno;
    /* The clock's reader starts again whenever it is held up. */
    if (context->uc_mcontext.gregs[REG_RIP] - getauxval(AT_SYSINFO_EHDR) < VDSO_SIZE) return;
    emulate_masking(context);
    if (sigismember(&context->uc_sigmask, SIGALRM)) return; /* no timer could come here */
    pid_t child = ++forks % 2 ? _Fork() : fork();
    if (child) CHECK(waitpid(child, &status, 0) == child && status == 0);
    is_child = !child;
    if (is_child) context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
    errno = saved_errno;
}

SITE static void start_stepping(void) { __asm__ volatile("pushf; orw $0x100, (%rsp); popf"); }
SITE static void stop_stepping(void) { __asm__ volatile("pushf; andw $0xfeff, (%rsp); popf"); }
SITE static void churn(size_t size) { free(keep(malloc(size))); }

int main(void) {
    sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_step, .sa_flags = SA_SIGINFO}, NULL);
    /* The second round finds the code's unwind rules cached, and needs only a new site. */
    for (volatile size_t size = 16; size <= 256; size *= 16) {
        if (size == 256) start_stepping();
        churn(size);
    }
    stop_stepping();
    if (is_child) _exit(0);
    printf("%d\n", forks);
}
