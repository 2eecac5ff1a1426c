/* unreaped HOW [group]: sends SIGTERM to a helper, or to its group, and exits without reaping it.
 *   slow, leaky  the helper outlives its parent, and then dies of the signal or exits with a leak
 *   deaf         it ignores the signal, and runs until the file `done` exists
 *   late         it has the signal blocked until after its first allocation
 *   zombie       it had crashed before
 *   gone         the same, but the kernel has discarded it, so the signal fails
 *   pipe         it had died of SIGPIPE before
 *   leaderless   only its main thread had exited */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

void *volatile sink;
static const char *how;
static int ready[2];
static pthread_t first;

static int is(const char *name) { return !strcmp(how, name); }

static void *outlive_first(void *unused) {
    pthread_join(first, NULL);
    close(ready[1]);
    for (;;) pause();
    return unused;
}

static void help(pid_t parent) {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    setpgid(0, 0);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    if (!is("late")) sink = malloc(100);
    if (is("zombie") || is("gone")) abort();
    if (is("pipe")) signal(SIGPIPE, SIG_DFL), raise(SIGPIPE);
    if (is("leaderless")) {
        pthread_t second;
        first = pthread_self();
        pthread_create(&second, NULL, outlive_first, NULL);
        pthread_exit(NULL);
    }
    sigprocmask(SIG_BLOCK, &term, NULL);
    close(ready[1]);
    if (is("late")) {
        for (sigset_t pending; !sigpending(&pending) && !sigismember(&pending, SIGTERM);)
            usleep(1000);
        usleep(50000);
        sink = malloc(100);
    } else {
        while (getppid() == parent) usleep(1000);
        usleep(300000);
    }
    for (int i = 0; is("deaf") && i < 12000 && access("done", F_OK) != 0; i++) usleep(5000);
    sink = NULL;
    if (is("slow") || is("late")) sigprocmask(SIG_UNBLOCK, &term, NULL);
    exit(0);
}

int main(int argc, char **argv) {
    char byte;
    siginfo_t info;
    if (argc < 2 || pipe(ready)) return 2;
    how = argv[1];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    if (is("gone")) signal(SIGCHLD, SIG_IGN);
    pid_t parent = getpid();
    pid_t helper = fork();
    if (!helper) help(parent);
    close(ready[1]);
    if (helper < 0 || read(ready[0], &byte, 1)) return 2;
    if (is("zombie") || is("pipe")) waitid(P_PID, (id_t)helper, &info, WEXITED | WNOWAIT);
    while (is("gone") && kill(helper, 0) == 0) usleep(1000);
    errno = EDOM;
    int result = kill(argc > 2 ? -helper : helper, SIGTERM);
    if (is("gone")) return result != -1 || errno != ESRCH;
    if (result || errno != EDOM) return 3;
    if (is("zombie") || is("late")) return waitid(P_PID, (id_t)helper, &info, WEXITED | WNOWAIT);
    return 0;
}
