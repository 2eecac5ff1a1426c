/* reaping SEND REAP: stops a worker with the call SEND, and collects it with the call REAP. With
 * `outside` it waits for another to do so. With `segv`, `abort`, `self` or `exit` the worker ends
 * by itself before its first allocation, and with `work` or `bare` it finishes. */
#define _GNU_SOURCE
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PIDFD_SEND_SIGNAL = 424, PIDFD_OPEN = 434 };

void *volatile block;
static const char *sending, *reaping;
static volatile sig_atomic_t is_reaped;

static int sends(const char *name) { return !strcmp(sending, name); }
static int reaps(const char *name) { return !strcmp(reaping, name); }

static void work(int ready) {
    setpgid(0, 0);
    if (sends("segv")) raise(SIGSEGV);
    if (sends("abort")) abort();
    if (sends("self")) kill(getpid(), SIGKILL);
    if (sends("exit")) _exit(3);
    block = malloc(100000);
    if (sends("work")) exit(0);
    if (sends("bare")) syscall(SYS_exit_group, 0);
    if (sends("tied")) prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (sends("outside")) {
        FILE *file = fopen("pid.new", "w");
        fprintf(file, "%d", getpid());
        fclose(file);
        rename("pid.new", "pid");
    }
    close(ready);
    for (;;) pause();
}

static void on_child(int number) {
    (void)number;
    is_reaped = waitpid(-1, NULL, WNOHANG) > 0;
}

int main(int argc, char **argv) {
    int ready[2];
    char byte;
    if (argc != 3 || pipe(ready)) return 2;
    sending = argv[1], reaping = argv[2];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (reaps("handler")) signal(SIGCHLD, on_child);
    if (reaps("system")) return system(sending) == -1;
    if (reaps("pclose")) return pclose(popen(sending, "r")) == -1;
    pid_t worker = fork();
    if (!worker) work(ready[1]);
    close(ready[1]);
    if (read(ready[0], &byte, 1)) return 2;
    int descriptor = sends("pidfd") ? (int)syscall(PIDFD_OPEN, worker, 0) : -1;
    errno = EDOM;
    if (sends("kill")) kill(worker, SIGTERM);
    if (sends("crash")) kill(worker, SIGSEGV);
    if (sends("killpg")) killpg(worker, SIGKILL);
    if (sends("sigqueue")) sigqueue(worker, SIGUSR1, (union sigval){0});
    if (sends("syscall") || (sends("pidfd") && descriptor < 0)) syscall(SYS_kill, worker, SIGTERM);
    if (descriptor >= 0) syscall(PIDFD_SEND_SIGNAL, descriptor, SIGKILL, NULL, 0);
    if (reaps("wait") && wait(NULL) != worker) return 3;
    if (reaps("waitpid") && waitpid(worker, NULL, 0) != worker) return 3;
    if (reaps("wait3") && wait3(NULL, 0, NULL) != worker) return 3;
    if (reaps("wait4") && wait4(worker, NULL, 0, NULL) != worker) return 3;
    if (reaps("waitid") && waitid(P_PID, (id_t)worker, NULL, WEXITED)) return 3;
    if (reaps("syscall") && syscall(SYS_wait4, worker, NULL, 0, NULL) != worker) return 3;
    if (errno != EDOM) return 4;
    while (reaps("handler") && !is_reaped) free(block = malloc(10));
    return 0;
}
