#include "launch/attach/tracee.h"

#include <errno.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "model/endings.h"

#define STOP_TIMEOUT (2 * SECOND)
#define BIT_OF(signal) (UINT64_C(1) << ((signal)-1))
/* Blocking these would make the kernel forget the program's handlers, should one be raised. */
#define FAULTS                                                                              \
    (BIT_OF(SIGSEGV) | BIT_OF(SIGBUS) | BIT_OF(SIGILL) | BIT_OF(SIGFPE) | BIT_OF(SIGTRAP) | \
     BIT_OF(SIGSYS))

enum stop { STOP_TIMED_OUT, STOP_ENDED, STOP_PLAIN, STOP_SYSTEM_CALL, STOP_SIGNAL };

static enum stop await_stop(pid_t id, uint64_t deadline, int *signal) {
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &children, NULL);
    int status = 0;
    for (pid_t found; (found = waitpid(id, &status, __WALL | WNOHANG)) != id;) {
        if (found < 0) return STOP_ENDED;
        if (clock_now() > deadline) return STOP_TIMED_OUT;
        sigtimedwait(&children, NULL, &(struct timespec){.tv_nsec = MILLISECOND});
    }
    if (!WIFSTOPPED(status)) return STOP_ENDED;
    *signal = WSTOPSIG(status);
    if (status >> 16 == PTRACE_EVENT_STOP) return STOP_PLAIN;
    return *signal == (SIGTRAP | 0x80) ? STOP_SYSTEM_CALL : STOP_SIGNAL;
}

static void let_go(struct tracee *tracee, long signal) {
    if (tracee->id) ptrace(PTRACE_DETACH, tracee->id, NULL, signal);
    free(tracee->state.saved);
    tracee->state.saved = NULL;
    tracee->id = 0;
}

void tracee_release(struct tracee *tracee) {
    let_go(tracee, tracee->id ? arch_prepare_release(tracee->id) : 0);
}

bool tracee_stop(struct tracee *tracee, const struct target *target, pid_t id) {
    *tracee = (struct tracee){.target = target};
    if (ptrace(PTRACE_SEIZE, id, NULL, (long)PTRACE_O_TRACESYSGOOD) != 0) return false;
    tracee->id = id;
    arch_prepare_stop(id, &tracee->state);
    ptrace(PTRACE_INTERRUPT, id, NULL, NULL);
    int signal = 0;
    enum stop stop = await_stop(id, clock_now() + STOP_TIMEOUT, &signal);
    /* Any signal but SIGTRAP in a plain stop means that the whole process is being stopped. */
    bool is_ours = stop == STOP_PLAIN && signal == SIGTRAP;
    if (stop != STOP_SIGNAL) signal = 0;
    if (stop != STOP_TIMED_OUT && arch_save(id, signal != 0, &tracee->state) && is_ours &&
        arch_settle(id, &tracee->state, &signal))
        return true;
    let_go(tracee, signal);
    errno = stop == STOP_TIMED_OUT ? ETIMEDOUT : 0;
    return false;
}

/* Only at a stop in the kernel's signal code can a wait be resumed as it was. */
static bool finish_call(struct tracee *tracee) {
    int signal = 0;
    arch_restore_roughly(tracee->id, &tracee->state);
    ptrace(PTRACE_INTERRUPT, tracee->id, NULL, NULL);
    ptrace(PTRACE_CONT, tracee->id, NULL, NULL);
    enum stop stop = await_stop(tracee->id, clock_now() + 5 * STOP_TIMEOUT, &signal);
    if (stop == STOP_PLAIN) return arch_restore(tracee->id, &tracee->state);
    let_go(tracee, stop == STOP_SIGNAL ? signal : 0);
    return false;
}

static void abandon_call(struct tracee *tracee) {
    int signal = 0;
    ptrace(PTRACE_INTERRUPT, tracee->id, NULL, NULL);
    enum stop stop = await_stop(tracee->id, clock_now() + STOP_TIMEOUT, &signal);
    let_go(tracee, stop == STOP_SIGNAL ? signal : 0);
}

static bool is_own_fault(pid_t id, int signal) {
    siginfo_t info = {0};
    return FAULTS & BIT_OF(signal) && ptrace(PTRACE_GETSIGINFO, id, NULL, &info) == 0 &&
           info.si_code > 0 && signal != SIGTRAP;
}

static bool follow_call(struct tracee *tracee, const struct remote_call *call, uint64_t returned_sp,
                        struct error *err) {
    pid_t pid = tracee->target->pid;
    uint64_t deadline = clock_now() + call->wait_ns;
    for (int signal = 0;;) {
        ptrace(PTRACE_SYSCALL, tracee->id, NULL, (long)signal);
        enum stop stop = await_stop(tracee->id, deadline, &signal);
        uint64_t sp = 0;
        long number = stop == STOP_SYSTEM_CALL ? arch_system_call(tracee->id, &sp) : -1;
        if (number == SYS_rt_sigreturn && sp == returned_sp) break;
        if (stop == STOP_TIMED_OUT) {
            abandon_call(tracee);
            return error_set(err,
                             "%s is still waiting in process %d, and was left to finish; try "
                             "again when the program is less busy",
                             call->name, pid);
        }
        if (stop == STOP_ENDED) {
            let_go(tracee, 0);
            return error_set(err,
                             "process %d ended during %s; if it has a seccomp filter, start "
                             "it with cairn run",
                             pid, call->name);
        }
        if (stop == STOP_SIGNAL && is_own_fault(tracee->id, signal)) {
            arch_restore(tracee->id, &tracee->state);
            return error_set(err,
                             "%s raised SIG%s in process %d, and was called off; start the "
                             "program with cairn run",
                             call->name, signal_name(signal), pid);
        }
        if (stop != STOP_SIGNAL) signal = 0;
    }
    return finish_call(tracee) ||
           error_set(err, "process %d ended or ran on during %s; try again", pid, call->name);
}

bool tracee_call(struct tracee *tracee, const struct remote_call *call, struct error *err) {
    const struct target *target = tracee->target;
    uint64_t block_at = (arch_free_stack(&tracee->state) - call->block_size) & ~UINT64_C(15);
    struct arch_call frame = {
        .function = call->function,
        .arguments = {call->block ? block_at : call->arguments[0], call->arguments[1]},
        .top = block_at,
        .restorer = call->restorer};
    if (!tracee->id ||
        (call->block && !target_write(target, block_at, call->block, call->block_size)) ||
        !arch_begin_call(target, tracee->id, &tracee->state, &frame))
        return error_set(err, "cannot write to the stack of process %d; check that it is running",
                         target->pid);
    /* A handler of the program's could allocate in the middle of our call. */
    ptrace(PTRACE_SETSIGMASK, tracee->id, sizeof(uint64_t), &(uint64_t){~FAULTS});
    if (!follow_call(tracee, call, frame.returned_stack_pointer, err)) return false;
    return !call->block || target_read(target, block_at, call->block, call->block_size) ||
           error_set(err, "process %d ended during %s; try again", target->pid, call->name);
}
