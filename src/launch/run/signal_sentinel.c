#include "launch/run/signal_sentinel.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/os/linux/proc.h"
#include "launch/run/descriptors.h"

enum {
    /* A service manager signals the processes of a unit one by one. */
    LATE_SIGNAL_MS = 10,
    STOP_POLL_MS = 50,
};

struct request {
    int signal;
    pid_t stopped;
};

static bool is_stopped(pid_t pid) {
    char state = proc_stat(pid).state;
    return state == 'T' || state == 't';
}

static bool take_signal(int signal) {
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    struct timespec timeout = clock_timespec(LATE_SIGNAL_MS * MILLISECOND);
    return sigtimedwait(&wanted, NULL, &timeout) == signal;
}

static _Noreturn void serve(int socket, pid_t launcher) {
    prctl(PR_SET_NAME, "signal-witness"); /* so that `killall cairn` is not taken for a group's */
    descriptors_release_inherited();
    close(STDERR_FILENO);
    struct pollfd line = {.fd = socket, .events = POLLIN};
    for (struct request request; recv(socket, &request, sizeof request, 0) == sizeof request;) {
        bool seen = request.signal && take_signal(request.signal);
        if (request.signal) send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
        while (request.stopped && poll(&line, 1, STOP_POLL_MS) == 0)
            if (!is_stopped(request.stopped)) kill(launcher, SIGCONT);
    }
    _exit(0);
}

struct sentinel sentinel_start(void) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct sentinel){-1, -1};
    pid_t launcher = getpid();
    struct sentinel sentinel = {.pid = fork(), .socket = ends[0]};
    if (sentinel.pid == 0) {
        close(ends[0]);
        serve(ends[1], launcher);
    }
    close(ends[1]);
    return sentinel;
}

void sentinel_stop(struct sentinel *sentinel) {
    if (sentinel->socket >= 0) close(sentinel->socket);
    if (sentinel->pid > 0 && kill(sentinel->pid, SIGKILL) == 0) waitpid(sentinel->pid, NULL, 0);
    *sentinel = (struct sentinel){-1, -1};
}

static bool ask(const struct sentinel *sentinel, struct request request) {
    if (sentinel->pid <= 0) return false;
    /* It may have been stopped with its group, and we continued alone. */
    if (is_stopped(sentinel->pid)) kill(sentinel->pid, SIGCONT);
    return send(sentinel->socket, &request, sizeof request, MSG_NOSIGNAL) == sizeof request;
}

bool sentinel_saw(struct sentinel *sentinel, int signal) {
    bool seen = false;
    return ask(sentinel, (struct request){.signal = signal}) &&
           recv(sentinel->socket, &seen, sizeof seen, 0) == sizeof seen && seen;
}

void sentinel_wake_us_with(struct sentinel *sentinel, pid_t stopped) {
    ask(sentinel, (struct request){.stopped = stopped});
}

void sentinel_cancel_wake(struct sentinel *sentinel) { ask(sentinel, (struct request){0}); }
