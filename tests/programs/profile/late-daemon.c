/* late-daemon STOPS: exits while a daemon is held at a system call in its first malloc. That is
 * after STOPS entries and returns. The daemon goes on at the end of the input, and is
 * killed, so that it cannot move its own file. */
#include "../common/site.h"
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

SITE static void serve(void) {
    for (int i = 0; i < 3; i++) free(keep(malloc(100)));
}

static void hold_daemon(long stops, int is_held) {
    pid_t daemon = fork();
    if (daemon == 0) {
        close(is_held);
        CHECK(ptrace(PTRACE_TRACEME, 0, 0, 0) == 0 && raise(SIGSTOP) == 0);
        serve();
        raise(SIGKILL);
    }
    int status = 0;
    CHECK(waitpid(daemon, &status, 0) == daemon);
    while (stops--)
        CHECK(ptrace(PTRACE_SYSCALL, daemon, 0, 0) == 0 && waitpid(daemon, &status, 0) == daemon);
    close(is_held);
    CHECK(read(0, &status, 1) == 0 && ptrace(PTRACE_DETACH, daemon, 0, 0) == 0);
    CHECK(waitpid(daemon, &status, 0) == daemon && status == SIGKILL &&
          write(1, "ended\n", 6) == 6);
    _exit(0);
}

int main(int count, char **arguments) {
    int ends[2];
    CHECK(count == 2 && pipe(ends) == 0);
    if (fork() == 0) hold_daemon(strtol(arguments[1], NULL, 10), ends[1]);
    close(ends[1]);
    return (int)read(ends[0], ends, 1);
}
