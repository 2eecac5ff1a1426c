#include "launch/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "launch/run/descriptors.h"
#include "launch/run/program.h"
#include "launch/run/signal_sentinel.h"

/* Signals belong to the whole process, so there is only one child. */
static sigset_t inherited_mask;
static struct sentinel sentinel;

/* Blocking SIGPIPE and SIGXFSZ also turns our own failed writes into plain errors. SIGBUS is left
 * for the symbol reader's handler. */
static sigset_t relayed_signals(void) {
    sigset_t set;
    sigfillset(&set);
    sigdelset(&set, SIGBUS);
    return set;
}

static sigset_t only(int signal) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, signal);
    return set;
}

/* As in a shell, a file that the kernel cannot run is taken for a script, unless it is binary. */
static void execute(const char *path, char *const *arguments, char *const *variables) {
    execve(path, arguments, variables);
    if (errno != ENOEXEC) return;
    char start[80];
    ssize_t size = read(open(path, O_RDONLY | O_CLOEXEC), start, sizeof start);
    if (size >= 0 && !memchr(start, '\0', (size_t)size)) execvpe(path, arguments, variables);
    errno = ENOEXEC;
}

static int explain_failure(const char *path, int error, struct error *err) {
    error_set(err, "cannot execute %s: %s; %s", path, strerror(error),
              error == ENOENT    ? "the loader that it was linked for is not installed"
              : error == ENOEXEC ? "name a program or a script"
              : error == ETXTBSY ? "wait until it has been written"
                                 : "check that it runs without cairn");
    return LAUNCH_CANNOT_EXECUTE;
}

int child_start(struct child *child, const char *path, char *const *arguments,
                char *const *variables, struct error *err) {
    *child = (struct child){0};
    sigset_t relayed = relayed_signals();
    sigprocmask(SIG_BLOCK, &relayed, &inherited_mask);
    /* Were it ignored, the kernel would discard the child's status. */
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL);
    sentinel = sentinel_start();

    int report[2];
    if (pipe2(report, O_CLOEXEC) != 0 || (child->pid = fork()) < 0) {
        error_set(err, "cannot start a process: %s; raise `ulimit -u` or `ulimit -n`",
                  strerror(errno));
        sentinel_stop(&sentinel);
        return LAUNCH_FAILED;
    }
    int error = 0;
    if (child->pid == 0) {
        signal(SIGCHLD, on_child);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        execute(path, arguments, variables);
        error = errno;
        _exit(write(report[1], &error, sizeof error) > 0 ? LAUNCH_CANNOT_EXECUTE : LAUNCH_FAILED);
    }
    close(report[1]);
    bool failed = read(report[0], &error, sizeof error) == sizeof error;
    close(report[0]);
    if (!failed) {
        descriptors_release_inherited();
        return 0;
    }
    waitpid(child->pid, NULL, 0);
    sentinel_stop(&sentinel);
    return explain_failure(path, error, err);
}

/* Takes a signal's default action, whatever we inherited. */
static void take_default_action(int number) {
    sigset_t set = only(number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    sigprocmask(SIG_BLOCK, &set, NULL);
}

/* A shell's job control watches us, so we stop when the child has. */
static void stop_with_child(struct child *child, int number) {
    sentinel_wake_us_with(&sentinel, child->pid);
    take_default_action(number);
    sentinel_cancel_wake(&sentinel);

    /* If we were continued alone, pass that on. */
    sigset_t set = only(SIGCONT);
    sigtimedwait(&set, NULL, &(struct timespec){0});
    siginfo_t change = {0};
    waitid(P_PID, (id_t)child->pid, &change, WCONTINUED | WEXITED | WSTOPPED | WNOHANG | WNOWAIT);
    if (!change.si_pid) kill(child->pid, SIGCONT);
}

static void collect_status(struct child *child) {
    struct rusage usage;
    while (wait4(child->pid, &child->status, WNOHANG | WUNTRACED, &usage) == child->pid) {
        if (WIFSTOPPED(child->status)) {
            stop_with_child(child, WSTOPSIG(child->status));
            continue;
        }
        child->has_ended = true;
        child->end_ns = clock_now();
        child->resident_peak = (uint64_t)usage.ru_maxrss * 1024;
        return;
    }
}

static bool is_our_own(const siginfo_t *info) {
    if (info->si_code == SI_KERNEL) return info->si_signo == SIGXCPU;
    return info->si_pid == getpid();
}

static void relay(struct child *child, const siginfo_t *info) {
    if (is_our_own(info)) return;
    if (sentinel_saw(&sentinel, info->si_signo)) {
        /* The group had it. A child that has left would, in our place, have been leading it. */
        if (getpgid(child->pid) == getpgrp() || getpgrp() != getpid()) return;
    }
    if (info->si_code == SI_QUEUE)
        sigqueue(child->pid, info->si_signo, info->si_value);
    else
        kill(child->pid, info->si_signo);
}

bool child_wait(struct child *child, uint64_t deadline_ns) {
    sigset_t relayed = relayed_signals();
    while (!child->has_ended) {
        uint64_t now = clock_now();
        struct timespec left = clock_timespec(deadline_ns > now ? deadline_ns - now : 0);
        siginfo_t info;
        int number = sigtimedwait(&relayed, &info, &left);
        if (number < 0 && errno == EAGAIN) break;
        if (number == SIGCHLD)
            collect_status(child);
        else if (number > 0)
            relay(child, &info);
    }
    return child->has_ended;
}

void child_release(void) {
    sentinel_stop(&sentinel);
    static const int keyboard[] = {SIGINT, SIGQUIT, SIGTSTP};
    for (size_t i = 0; i < sizeof keyboard / sizeof *keyboard; i++) {
        sigset_t set = only(keyboard[i]);
        sigtimedwait(&set, NULL, &(struct timespec){0}); /* one that was meant for the child */
        if (!sigismember(&inherited_mask, keyboard[i])) sigprocmask(SIG_UNBLOCK, &set, NULL);
    }
}

int child_mirror_exit(const struct child *child) {
    if (WIFEXITED(child->status)) return WEXITSTATUS(child->status);
    /* Our core would overwrite the program's. Unlike RLIMIT_CORE, this also holds for a pipe. */
    prctl(PR_SET_DUMPABLE, 0);
    take_default_action(WTERMSIG(child->status));
    return 128 + WTERMSIG(child->status);
}
