// Protects a heap page and mends the faults in its own SIGSEGV handler, as a collector does, while
// its own SIGPROF timer interrupts the allocation loop. Profilers take either signal over, treat
// the fault as a crash and stop recording, or read the protected block.
// expect: collector_arena freed_bytes 262144
// expect: between_faults alloc_count 40000
// expect: between_faults freed_bytes 3820800
// expect: between_faults leaked_bytes 19200
// expect: after_timer_stopped leaked_bytes 515
#include "site.h"
#include <signal.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/time.h>

#define PAGE ((size_t)getpagesize())
static void *volatile sink, *volatile arena;
static char *volatile page;
static volatile sig_atomic_t faults, ticks;

SITE void collector_arena(void) { arena = malloc(262144); }
SITE void between_faults(void) { sink = malloc(96); }
SITE void after_timer_stopped(void) { sink = malloc(515); }

static void on_signal(int sig, siginfo_t *info, void *context) {
    (void)context;
    if (sig == SIGPROF) {
        ticks++;
        return;
    }
    if (info->si_addr != page || mprotect(page, PAGE, PROT_READ | PROT_WRITE) != 0) _exit(2);
    faults++;
}

int main(void) {
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, old;
    CHECK(sigaction(SIGSEGV, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    CHECK(sigaction(SIGPROF, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL) == 0);

    collector_arena();
    page = (char *)(((uintptr_t)arena + PAGE) & -(uintptr_t)PAGE);
    for (int cycle = 0; cycle < 200; cycle++) {
        CHECK(mprotect(page, PAGE, PROT_NONE) == 0);
        for (int i = 0; i < 200; i++) {
            between_faults();
            if (i) free(sink);
        }
        CHECK(faults == cycle);
        *(volatile char *)page = 1;
    }
    while (ticks < 10) {
        sink = malloc(24);
        free(sink);
    }

    CHECK(setitimer(ITIMER_PROF, &(struct itimerval){{0, 0}, {0, 0}}, NULL) == 0);
    free(arena);
    after_timer_stopped();
    printf("%d faults mended, timer ticks received\n", (int)faults);
    return 0;
}
