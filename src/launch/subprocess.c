#include "launch/subprocess.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SECONDS_ALLOWED = 20 };

__attribute__((noreturn)) static void answer_into(int fd, void (*work)(void *data), void *data,
                                                  size_t size) {
    int nowhere = open("/dev/null", O_RDWR);
    fd = fcntl(fd, F_DUPFD, STDERR_FILENO + 1);
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) dup2(nowhere, stream);
    prctl(PR_SET_DUMPABLE, 0);
    alarm(SECONDS_ALLOWED);
    work(data);
    _exit(write(fd, data, size) != (ssize_t)size);
}

enum subprocess_outcome subprocess_run(void (*work)(void *data), void *data, size_t size,
                                       struct error *err) {
    int ends[2];
    pid_t child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        error_set(err, "cannot start a process: %s; raise `ulimit -u` or `ulimit -n`",
                  strerror(errno));
        return SUBPROCESS_UNSTARTED;
    }
    if (child == 0) answer_into(ends[1], work, data, size);
    close(ends[1]);
    bool has_answered = read(ends[0], data, size) == (ssize_t)size;
    close(ends[0]);
    waitpid(child, NULL, 0);
    return has_answered ? SUBPROCESS_ANSWERED : SUBPROCESS_DIED;
}
