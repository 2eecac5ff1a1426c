/* A process that has dropped its privileges may not be traced, and to allow that even briefly would
 * open it to every process of its new user. So each thread gets the signal by which libc reaches
 * all threads, which programs can neither block nor handle, and waits in the handler.
 *
 * A handler makes poll, nanosleep and the like fail with EINTR. Such a call is made again where
 * that can be done. Otherwise its thread stays in the handler while the process ends. */
#include "runtime/os/linux/threads/stop_signal.h"

#include <linux/futex.h>
#include <signal.h>

#include "arch_signalled.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/seccomp/seccomp.h"
#include "runtime/os/linux/threads/kernel_action.h"
#include "runtime/os/space.h"

/* After the last, the exit may be waiting for the thread, and EINTR is better than a hang. */
enum { SIGNAL = LIBC_BROADCAST_SIGNAL, LOOK_AGAIN_NS = 1000000, LONGEST_EXIT_SECONDS = 5 };

/* A released thread is still in the handler, so another attempt at the scan can hold it again. */
enum state { RUNNING, WANTED, HELD, RELEASED };

/* Never freed, as a signal can arrive after the scan. */
struct target {
    struct os_stopped_thread thread;
    struct target *next;
    uint32_t state;
    bool is_signalled; /* one of the signals that are pending for it is ours */
};

static struct {
    struct target *targets;
    uint32_t process; /* a forked child has the handler, but not the targets */
    uint32_t arrivals;
    bool parks;
    struct kernel_action libc_action;
} stop;

static struct target *find_target(uint32_t id) {
    struct target *target = LOAD_ACQUIRE(stop.targets);
    while (target && target->thread.id != id) target = target->next;
    return target;
}

static struct target *own_target(void) {
    uint32_t process = LOAD_ACQUIRE(stop.process);
    return process && process == os_process_id() ? find_target(os_thread_id()) : NULL;
}

static bool change_state(struct target *target, uint32_t from, enum state to) {
    return __atomic_compare_exchange_n(&target->state, &from, to, false, __ATOMIC_SEQ_CST,
                                       __ATOMIC_SEQ_CST);
}

struct stay {
    bool is_in_call, is_cut_short;
};

static void wait_for_release(struct target *target, struct stay stay) {
    /* It may come when it is no longer wanted. */
    while (!change_state(target, WANTED, HELD) && !change_state(target, RUNNING, RELEASED)) {
    }
    FETCH_ADD(stop.arrivals, 1);
    SYSCALL(futex, &stop.arrivals, FUTEX_WAKE_PRIVATE, 1);
    do {
        while (LOAD_ACQUIRE(target->state) == HELD)
            SYSCALL(futex, &target->state, FUTEX_WAIT_PRIVATE, HELD);
        struct timespec time = {stay.is_cut_short ? LONGEST_EXIT_SECONDS : 0,
                                stay.is_in_call && LOAD_RELAXED(stop.parks) ? PARK_NS : 0};
        /* A word of its own, which the release does not wake. */
        if (time.tv_sec || time.tv_nsec)
            SYSCALL(futex, &(uint32_t){0}, FUTEX_WAIT_PRIVATE, 0, &time);
    } while (!change_state(target, RELEASED, RUNNING));
}

static void on_signal(int number, siginfo_t *info, void *argument) {
    ucontext_t *context = argument;
    struct target *target = own_target();
    /* libc's own look the same, and all are queued, so any of them may be taken for ours. */
    if (!target || !__atomic_exchange_n(&target->is_signalled, false, __ATOMIC_SEQ_CST)) {
        void *handler = (void *)stop.libc_action.handler;
        if (handler && handler != (void *)SIG_IGN) stop.libc_action.handler(number, info, context);
        return;
    }
    struct stay stay = {.is_in_call = arch_signalled_in_call(context)};
    stay.is_cut_short =
        arch_signalled_call_failed(context) && !arch_restart_signalled_call(context);
    target->thread.sp = arch_signalled_sp(context);
    target->thread.descriptor = os_thread_descriptor();
    target->thread.registers = arch_signalled_registers(context);
    target->thread.vector_registers = arch_signalled_vectors(context, stay.is_in_call);
    wait_for_release(target, stay);
}

void stop_signal_poll(void) {
    struct target *target = own_target();
    if (!target || LOAD_ACQUIRE(target->state) != WANTED) return;
    os_signal_mask mask = os_signals_block();
    struct registers registers = {0};
    arch_capture_registers(&registers);
    target->thread.sp = registers.values[ARCH_STACK_REGISTER];
    target->thread.descriptor = os_thread_descriptor();
    target->thread.registers =
        (struct address_range){(uintptr_t)registers.values, sizeof registers.values};
    target->thread.vector_registers = (struct address_range){0};
    wait_for_release(target, (struct stay){0});
    os_signals_restore(mask);
}

/* A stopped thread cannot be told that it may not wait, or return. */
static bool is_allowed(void) {
    static const struct system_call calls[] = {{SYS_futex, {0, FUTEX_WAIT_PRIVATE}},
                                               {SYS_futex, {0, FUTEX_WAKE_PRIVATE}},
                                               {.number = SYS_getpid},
                                               {.number = SYS_gettid},
                                               {.number = SYS_tgkill},
                                               {.number = SYS_lseek},
                                               {.number = SYS_getdents64},
                                               {.number = SYS_rt_sigaction},
                                               {.number = SYS_rt_sigreturn},
                                               {.number = SYS_restart_syscall}};
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        if (!seccomp_allows_in_all_threads(&calls[i])) return false;
    return true;
}

static bool take_signal(uint32_t process) {
    if (stop.process != process) stop.targets = NULL;
    STORE_RELEASE(stop.process, process);
    /* A goroutine's stack has no room for a handler, and Go preempts with this signal. Other
     * programs may have freed a signal stack without telling the kernel. */
    struct kernel_action preemption = {0};
    SYSCALL(rt_sigaction, SIGURG, 0, &preemption, sizeof preemption.mask);
    return kernel_action_take(SIGNAL, on_signal, preemption.flags & SA_ONSTACK, &stop.libc_action);
}

struct round {
    struct os_world *world;
    const struct task_list *tasks;
    size_t awaited, held;
};

static struct target *add_target(const struct round *round, uint32_t id) {
    struct target *target = round->world->allocate_for_good(sizeof *target);
    if (!target) return NULL;
    *target = (struct target){.thread.id = id, .next = stop.targets};
    STORE_RELEASE(stop.targets, target);
    return target;
}

static bool ask_to_stop(void *context, uint32_t id) {
    struct round *round = context;
    struct target *target = find_target(id);
    if (!target && !(target = add_target(round, id))) return false;
    uint32_t state;
    while ((state = LOAD_ACQUIRE(target->state)) != WANTED && state != HELD &&
           !change_state(target, state, state == RUNNING ? WANTED : HELD)) {
    }
    round->held += state == HELD;
    if (state == HELD || (state == WANTED && !task_can_run(round->tasks, id))) return true;
    round->awaited++;
    if (state != RUNNING || __atomic_exchange_n(&target->is_signalled, true, __ATOMIC_SEQ_CST))
        return true;
    long failure = SYSCALL(tgkill, round->tasks->process, id, SIGNAL);
    if (failure) STORE_RELAXED(target->is_signalled, false);
    return !failure || failure == -ESRCH;
}

static size_t count_wanted(void) {
    size_t count = 0;
    for (const struct target *target = stop.targets; target; target = target->next)
        count += LOAD_ACQUIRE(target->state) == WANTED;
    return count;
}

/* Until no thread is awaited, or none has come for a moment. */
static void await_arrivals(void) {
    for (uint32_t seen = LOAD_ACQUIRE(stop.arrivals); count_wanted();
         seen = LOAD_ACQUIRE(stop.arrivals))
        if (SYSCALL(futex, &stop.arrivals, FUTEX_WAIT_PRIVATE, seen,
                    &(struct timespec){.tv_nsec = LOOK_AGAIN_NS}) == -ETIMEDOUT)
            return;
}

/* A thread may start another before it stops, and a list that changes while it is read may leave
 * one out. So the same threads must be found held twice running. */
static enum os_stop_result stop_all(struct os_world *world, const struct task_list *tasks) {
    size_t held_before = SIZE_MAX;
    for (uint64_t idle_ns = 0; idle_ns < TIMEOUT_SECONDS * UINT64_C(1000000000);) {
        uint32_t arrivals = LOAD_ACQUIRE(stop.arrivals);
        struct round round = {.world = world, .tasks = tasks};
        if (!task_list_each(tasks, ask_to_stop, &round)) return OS_STOP_REFUSED;
        if (!round.awaited && round.held == held_before) return OS_STOPPED;
        held_before = round.awaited ? SIZE_MAX : round.held;
        if (round.awaited) await_arrivals();
        idle_ns = LOAD_ACQUIRE(stop.arrivals) == arrivals ? idle_ns + LOOK_AGAIN_NS : 0;
    }
    return OS_STOP_TIMED_OUT;
}

enum os_stop_result stop_signal_stop(struct os_world *world, const struct task_list *tasks) {
    if (!is_allowed() || !take_signal(tasks->process)) return OS_STOP_REFUSED;
    STORE_RELAXED(stop.parks, false);
    enum os_stop_result result = stop_all(world, tasks);
    if (result != OS_STOPPED) {
        stop_signal_park();
        stop_signal_resume();
        return result;
    }
    for (struct target *target = stop.targets; target; target = target->next) {
        if (LOAD_ACQUIRE(target->state) != HELD) continue;
        target->thread.next = world->threads;
        world->threads = &target->thread;
    }
    return OS_STOPPED;
}

void stop_signal_park(void) { STORE_RELAXED(stop.parks, true); }

void stop_signal_resume(void) {
    for (struct target *target = stop.targets; target; target = target->next)
        if (!change_state(target, WANTED, RUNNING) && change_state(target, HELD, RELEASED))
            SYSCALL(futex, &target->state, FUTEX_WAKE_PRIVATE, 1);
}
