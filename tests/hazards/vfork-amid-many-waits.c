// After many short waits, a thread's perf clock rests. A child of vfork that makes hooked calls
// must not wake it, or its signals would kill the next program, which has no handler for them.
// event: CPUTIME
// alone: it is about that event
// json: stats threads 1..
#include "site.h"
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void spin(double seconds) {
    for (double end = now() + seconds; now() < end;) {
    }
}

int main(int count, char **arguments) {
    if (count > 1) {
        spin(0.2);
        return 0;
    }
    prctl(PR_SET_TIMERSLACK, 1);
    for (double end = now() + 0.4; now() < end; spin(20e-6)) usleep(20);
    usleep(150000);
    if (vfork() == 0) {
        for (int fd = 3; fd < 100; fd++) fcntl(fd, F_SETFD, FD_CLOEXEC);
        execle(arguments[0], arguments[0], "child", NULL, (char *[]){"CAIRN_DORMANT=1", NULL});
        _exit(1);
    }
    int status;
    CHECK(wait(&status) > 0);
    printf("status %d\n", status);
    return 0;
}
