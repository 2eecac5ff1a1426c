/* Threads are stopped by ptrace, from a helper that shares their memory but is a process of its
 * own. A signal would cut their sleeps short, so
 * stop_signal.c is only for an exit at which ptrace is not to be had. */
#include "runtime/os/stop_the_world.h"

#include <linux/futex.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <time.h>

#include "arch_stopped.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/syscall.h"
#include "runtime/os/linux/threads/stop_signal.h"

enum { HELPER_STACK = 32 << 10 };

/* The kernel writes the first when the helper ends, however it does. */
enum stage { HELPER_GONE, HELPER_WAITS, HELPER_STOPS, HELPER_HOLDS, HELPER_RESUMES };

struct tracee {
    struct os_stopped_thread thread;
    struct tracee *next;
    bool is_held, is_changed;
    int signal; /* that it was about to take */
    arch_stopped_registers registers;
};

struct os_stopper {
    struct os_world *world;
    struct task_list tasks;
    uint32_t stage, stopped;
    long helper;
    struct tracee *tracees;
    size_t awaited;
};

/* Stands for the stopper while the threads are held by a signal. */
static struct os_stopper by_signal;

static void enter_stage(struct os_stopper *stopper, enum stage from, enum stage to) {
    uint32_t expected = from;
    COMPARE_SWAP(stopper->stage, expected, to);
    SYSCALL(futex, &stopper->stage, FUTEX_WAKE, 1);
}

/* False if the time ran out. */
static bool await_end_of(struct os_stopper *stopper, enum stage stage,
                         const struct timespec *most) {
    while (LOAD_ACQUIRE(stopper->stage) == stage)
        if (SYSCALL(futex, &stopper->stage, FUTEX_WAIT, stage, most) == -ETIMEDOUT) return false;
    return true;
}

static struct tracee *find_tracee(const struct os_stopper *stopper, long id) {
    struct tracee *tracee = stopper->tracees;
    while (tracee && tracee->thread.id != id) tracee = tracee->next;
    return tracee;
}

static bool interrupt_if_new(void *context, uint32_t id) {
    struct os_stopper *stopper = context;
    if (find_tracee(stopper, id)) return true;
    struct tracee *tracee = stopper->world->allocate(sizeof *tracee);
    if (!tracee) return false;
    /* Without the option, a main thread that ends just now would never be heard of. */
    if (SYSCALL(ptrace, PTRACE_SEIZE, id, 0, PTRACE_O_TRACEEXIT) != 0)
        return !task_can_run(&stopper->tasks, id);
    *tracee = (struct tracee){.thread.id = id, .next = stopper->tracees};
    arch_prepare_stop(&tracee->registers, id);
    SYSCALL(ptrace, PTRACE_INTERRUPT, id);
    stopper->tracees = tracee;
    stopper->awaited++;
    return true;
}

static struct address_range read_registers(long id, int set, void *buffer, size_t size) {
    struct iovec vector = {buffer, size};
    bool read = buffer && SYSCALL(ptrace, PTRACE_GETREGSET, id, set, &vector) == 0;
    return (struct address_range){(uintptr_t)buffer, read ? vector.iov_len : 0};
}

static void write_registers(struct tracee *tracee) {
    struct iovec vector = {&tracee->registers, sizeof tracee->registers};
    SYSCALL(ptrace, PTRACE_SETREGSET, tracee->thread.id, NT_PRSTATUS, &vector);
}

/* Across a call, all but those that a callee must keep hold nothing but leftovers. */
static struct address_range read_live_vectors(struct os_world *world, const struct tracee *tracee) {
    bool is_in_call = arch_stopped_in_call(&tracee->registers);
    struct address_range kept = {ARCH_KEPT_VECTORS_AT, ARCH_KEPT_VECTOR_BYTES};
    if (is_in_call && !kept.size) return kept;
    struct address_range all = read_registers(
        tracee->thread.id, ARCH_VECTOR_SET, world->allocate(ARCH_VECTOR_BYTES), ARCH_VECTOR_BYTES);
    kept.start += all.start;
    return is_in_call && all.size ? kept : all;
}

static void hold(struct os_world *world, struct tracee *tracee, int status) {
    struct os_stopped_thread *thread = &tracee->thread;
    arch_stopped_registers *registers = &tracee->registers;
    tracee->is_held = true;
    tracee->signal = status >> 16 ? 0 : WSTOPSIG(status);
    thread->registers = read_registers(thread->id, NT_PRSTATUS, registers, sizeof *registers);
    arch_notice_stop(registers, tracee->signal);
    if (arch_restart_stopped_call(registers)) write_registers(tracee);
    thread->vector_registers = read_live_vectors(world, tracee);
    thread->sp = arch_stopped_sp(registers);
    thread->descriptor = arch_stopped_descriptor(registers);
    thread->next = world->threads;
    world->threads = thread;
}

static bool await_interrupted(struct os_stopper *stopper) {
    for (; stopper->awaited; stopper->awaited--) {
        int status = 0;
        struct tracee *tracee = find_tracee(stopper, SYSCALL(wait4, -1, &status, __WALL, 0));
        if (!tracee) return false;
        if (WIFSTOPPED(status)) hold(stopper->world, tracee, status);
        FETCH_ADD(stopper->stopped, 1);
    }
    return true;
}

/* A thread may start another before it stops, so the list is read until it has nothing new. */
static bool stop_all(struct os_stopper *stopper) {
    for (;;) {
        bool allowed = task_list_each(&stopper->tasks, interrupt_if_new, stopper);
        bool found_any = stopper->awaited != 0;
        if (!await_interrupted(stopper) || !allowed) return false;
        if (!found_any) return true;
    }
}

static void release(struct tracee *tracee) {
    if (tracee->is_changed) write_registers(tracee);
    if (!tracee->is_held) return;
    int signal = tracee->signal ? tracee->signal : arch_prepare_release(&tracee->registers);
    SYSCALL(ptrace, PTRACE_DETACH, tracee->thread.id, 0, signal);
}

/* It shares the caller's thread-local storage, and so must not touch it. */
static int run_helper(void *argument) {
    struct os_stopper *stopper = argument;
    SYSCALL(prctl, PR_SET_PDEATHSIG, SIGKILL);
    if (os_parent_id() != stopper->tasks.process) return 0;
    await_end_of(stopper, HELPER_WAITS, NULL);
    if (stop_all(stopper)) {
        enter_stage(stopper, HELPER_STOPS, HELPER_HOLDS);
        await_end_of(stopper, HELPER_HOLDS, NULL);
    }
    for (struct tracee *tracee = stopper->tracees; tracee; tracee = tracee->next) release(tracee);
    return 0;
}

static bool start_helper(struct os_stopper *stopper) {
    char *stack = stopper->world->allocate(HELPER_STACK);
    if (!stack) return false;
    int saved_errno = errno;
    /* With no signal for its end, the program's own waits do not see it. */
    stopper->helper =
        clone(run_helper, stack + HELPER_STACK,
              CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_UNTRACED | CLONE_CHILD_CLEARTID, stopper,
              NULL, NULL, &stopper->stage);
    errno = saved_errno;
    return stopper->helper > 0;
}

static enum os_stop_result await_helper(struct os_stopper *stopper) {
    enter_stage(stopper, HELPER_WAITS, HELPER_STOPS);
    for (uint32_t seen = 0;
         !await_end_of(stopper, HELPER_STOPS, &(struct timespec){.tv_sec = TIMEOUT_SECONDS});
         seen = LOAD_RELAXED(stopper->stopped)) {
        if (LOAD_RELAXED(stopper->stopped) != seen) continue;
        SYSCALL(kill, stopper->helper, SIGKILL); /* which lets go of every thread */
        return OS_STOP_TIMED_OUT;
    }
    return LOAD_ACQUIRE(stopper->stage) == HELPER_HOLDS ? OS_STOPPED : OS_STOP_REFUSED;
}

static enum os_stop_result try_to_stop(struct os_world *world, struct task_list tasks,
                                       bool invite) {
    struct os_stopper *stopper = world->allocate(sizeof *stopper);
    if (!stopper) return OS_STOP_REFUSED;
    *stopper = (struct os_stopper){.world = world, .stage = HELPER_WAITS, .tasks = tasks};
    if (!start_helper(stopper)) return OS_STOP_REFUSED;
    world->stopper = stopper;
    if (invite) SYSCALL(prctl, PR_SET_PTRACER, stopper->helper);
    enum os_stop_result result = await_helper(stopper);
    if (result != OS_STOPPED) os_world_resume(world);
    return result;
}

static enum os_stop_result stop_by_ptrace(struct os_world *world, struct task_list tasks) {
    if (world->is_confined || tasks.fd < 0) return OS_STOP_REFUSED;
    enum os_stop_result result = try_to_stop(world, tasks, false);
    /* Yama wants the helper named. That replaces the program's own choice, so it comes second. */
    return result == OS_STOP_REFUSED ? try_to_stop(world, tasks, true) : result;
}

enum os_stop_result os_world_stop(struct os_world *world) {
    struct task_list tasks = task_list_open();
    enum os_stop_result result = stop_by_ptrace(world, tasks);
    if (result == OS_STOP_REFUSED && world->is_exiting) {
        result = stop_signal_stop(world, &tasks);
        if (result == OS_STOPPED) world->stopper = &by_signal;
    }
    task_list_close(&tasks);
    return result;
}

void os_world_park(struct os_world *world) {
    if (!world->stopper) return;
    if (world->stopper == &by_signal) stop_signal_park();
    for (struct tracee *tracee = world->stopper->tracees; tracee; tracee = tracee->next) {
        if (!tracee->thread.registers.size || tracee->signal ||
            !arch_stopped_in_call(&tracee->registers))
            continue;
        struct arch_parked *kept = world->allocate_for_good(sizeof *kept);
        if (!kept) return;
        kept->time.tv_nsec = PARK_NS;
        arch_park(&tracee->registers, kept);
        tracee->is_changed = true;
    }
}

void os_world_resume(struct os_world *world) {
    if (!world->stopper) return;
    if (world->stopper == &by_signal) {
        stop_signal_resume();
    } else {
        enter_stage(world->stopper, HELPER_HOLDS, HELPER_RESUMES);
        SYSCALL(wait4, world->stopper->helper, 0, __WALL, 0);
    }
    world->stopper = NULL;
    world->threads = NULL;
}

void os_sleep(uint64_t nanoseconds) {
    struct timespec time = {(time_t)(nanoseconds / 1000000000), (long)(nanoseconds % 1000000000)};
    /* nanosleep would make the kernel forget how to resume the wait of a borrowed thread. */
    SYSCALL(ppoll, 0, 0, &time, 0, 0);
}
