/* Samples arrive on the signal with which libc cancels threads. sigaction, sigaddset and signal
 * refuse it, and sigfillset leaves it out; libc's own handler, and glibc's timer thread, ignore any
 * that they did not send. */
#include "runtime/os/signals.h"

#include <signal.h>
#include <sys/resource.h>
#include <time.h>

#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/linux/threads/interrupts.h"

enum {
    SIGNAL = LIBC_CANCEL_SIGNAL,
    TIMER_MARK = 0x6361726e,
    /* The top of a signal stack, where our handler works. The kernel's frame goes in the rest, and
     * so does a handler of the program that asks for an alternate stack without having made one. */
    WORK_STACK_SIZE = 64 << 10,
};
#define SIGNAL_BIT ((os_signal_mask)1 << (SIGNAL - 1))

static void (*on_interrupt)(enum os_interrupt kind, const void *context);
static struct kernel_action others_action;
static bool has_stopped;
static __thread char *signal_stack;

int os_interrupt_signal(void) { return SIGNAL; }

struct interrupt {
    enum os_interrupt kind;
    const void *context;
};

static void work(void *argument) {
    const struct interrupt *interrupt = argument;
    int saved_errno = errno;
    on_interrupt(interrupt->kind, interrupt->context);
    errno = saved_errno;
}

static void pass_on(siginfo_t *info, ucontext_t *context) {
    struct kernel_action action = others_action;
    if ((void *)action.handler == (void *)SIG_IGN) return;
    if (!action.handler) {
        SYSCALL(rt_sigaction, SIGNAL, &action, 0, sizeof action.mask);
        SYSCALL(tgkill, os_process_id(), os_thread_id(), SIGNAL);
        return;
    }
    /* A cancelled thread runs its clean-up from here, and must not have everything blocked. */
    os_signal_mask mask = *(const os_signal_mask *)&context->uc_sigmask | action.mask | SIGNAL_BIT;
    SYSCALL(rt_sigprocmask, SIG_SETMASK, &mask, 0, sizeof mask);
    action.handler(SIGNAL, info, context);
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number;
    struct interrupt interrupt = {OS_INTERRUPT_PERF, context};
    if (info->si_code == SI_TIMER && info->si_value.sival_int == TIMER_MARK) {
        interrupt.kind = OS_INTERRUPT_TIMER;
    } else if (info->si_code != POLL_IN && info->si_code != POLL_HUP) {
        pass_on(info, context);
        return;
    }
    if (signal_stack)
        arch_call_on_stack(work, &interrupt, signal_stack + OS_SIGNAL_STACK_SIZE);
    else
        work(&interrupt);
}

static bool take_signal(void) {
    return kernel_action_take(SIGNAL, on_signal, SA_ONSTACK, &others_action);
}

void interrupts_take_signal_back(void) {
    if (!LOAD_RELAXED(has_stopped)) take_signal();
}

static stack_t own_stack(void) {
    return (stack_t){.ss_sp = signal_stack, .ss_size = OS_SIGNAL_STACK_SIZE - WORK_STACK_SIZE};
}

void interrupts_restore_stack(void) {
    stack_t now = {0};
    stack_t own = own_stack();
    if (signal_stack && SYSCALL(sigaltstack, 0, &now) == 0 && now.ss_flags & SS_DISABLE)
        SYSCALL(sigaltstack, &own, 0);
}

void os_signal_stack_set(void *memory) {
    signal_stack = memory;
    interrupts_restore_stack();
}

void *os_signal_stack(void) { return signal_stack; }

bool os_signal_stack_remove(void) {
    stack_t now = {0};
    stack_t none = {.ss_flags = SS_DISABLE};
    SYSCALL(sigaltstack, 0, &now);
    if (now.ss_sp == signal_stack && SYSCALL(sigaltstack, &none, 0) != 0) return false;
    signal_stack = NULL;
    return true;
}

long interrupts_pretend_action(const struct kernel_action *wanted, struct kernel_action *old) {
    struct kernel_action before = others_action;
    if (wanted) others_action = *wanted;
    if (old) *old = before;
    return 0;
}

void interrupts_unblock(void) {
    SYSCALL(rt_sigprocmask, SIG_UNBLOCK, &(os_signal_mask){SIGNAL_BIT}, 0, sizeof(os_signal_mask));
}

bool os_interrupts_start(void (*handler)(enum os_interrupt kind, const void *context)) {
    on_interrupt = handler;
    return SYSCALL_IS_ALLOWED(rt_sigreturn, 0) &&
           SYSCALL_IS_ALLOWED(clock_gettime, CLOCK_THREAD_CPUTIME_ID) && take_signal();
}

/* Ignoring a signal drops it from every thread's queue. */
void os_interrupts_stop(void) {
    struct kernel_action ignore = {.handler = (signal_handler *)(void *)SIG_IGN};
    STORE_RELAXED(has_stopped, true);
    SYSCALL(rt_sigaction, SIGNAL, &ignore, 0, sizeof ignore.mask);
    if (others_action.handler) SYSCALL(rt_sigaction, SIGNAL, &others_action, 0, sizeof ignore.mask);
}

void os_interrupts_discard(void) {
    os_signal_mask ours = SIGNAL_BIT;
    while (SYSCALL(rt_sigtimedwait, &ours, 0, &(struct timespec){0}, sizeof ours) == SIGNAL) {
    }
}

uint64_t os_interrupts_capacity(void) {
    struct rlimit limit = {0};
    SYSCALL(prlimit64, 0, RLIMIT_SIGPENDING, 0, &limit);
    return limit.rlim_cur;
}

static struct timespec as_timespec(uint64_t ns) {
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

int os_cpu_timer_create(void) {
    struct { /* the kernel's struct sigevent, whose last field each C library names its own way */
        union sigval value;
        int signal, notify, thread, unused[11];
    } event = {{.sival_int = TIMER_MARK}, SIGNAL, SIGEV_THREAD_ID, (int)os_thread_id(), {0}};
    int timer = -1;
    return SYSCALL(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0 ? timer : -1;
}

void os_cpu_timer_set(int timer, uint64_t first_ns, uint64_t period_ns) {
    struct itimerspec times = {as_timespec(period_ns), as_timespec(first_ns)};
    SYSCALL(timer_settime, timer, 0, &times, 0);
}

void os_cpu_timer_delete(int timer) { SYSCALL(timer_delete, timer); }

uint64_t os_tick_ns(void) {
    struct timespec tick = {.tv_nsec = 10000000}; /* the longest */
    SYSCALL(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    return (uint64_t)tick.tv_nsec;
}

static uint64_t read_clock(clockid_t clock) {
    struct timespec now = {0};
    SYSCALL(clock_gettime, clock, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

uint64_t os_thread_cpu_ns(void) { return read_clock(CLOCK_THREAD_CPUTIME_ID); }
uint64_t os_process_cpu_ns(void) { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

enum thread_clock { ALL_TICKS = 4, USER_TICKS, SCHEDULER_CLOCK };

/* Thread 0 is the caller. */
static uint64_t read_thread_clock(uint32_t id, enum thread_clock clock) {
    return read_clock((clockid_t)(~id << 3 | clock));
}

uint64_t os_other_thread_cpu_ns(uint32_t id) { return read_thread_clock(id, SCHEDULER_CLOCK); }

struct os_ticked os_thread_ticked(void) {
    uint64_t user = read_thread_clock(0, USER_TICKS);
    return (struct os_ticked){user, larger(read_thread_clock(0, ALL_TICKS), user) - user};
}

uint64_t os_thread_waits(void) {
    struct rusage usage = {0};
    SYSCALL(getrusage, RUSAGE_THREAD, &usage);
    return (uint64_t)usage.ru_nvcsw;
}
