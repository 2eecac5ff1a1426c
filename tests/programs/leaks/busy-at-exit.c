/* busy-at-exit MODE: loses 777 bytes, and ends at an awkward moment. A thread whose wait is cut
 * short ends the process with status 1. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "../common/busy-threads.h"

enum { HOUR_MS = 3600000 };

SITE static void lose(void) { keep(malloc(777)); }

static void *wait_in(void *way) {
    sigset_t all;
    sigfillset(&all);
    if ((long)way % 2) pthread_sigmask(SIG_BLOCK, &all, NULL);
    sigemptyset(&all);
    sigaddset(&all, SIGUSR2);
    struct epoll_event event;
    announce();
    if ((long)way / 2 == 0) epoll_wait(epoll_create1(0), &event, 1, HOUR_MS);
    if ((long)way / 2 == 1) poll(NULL, 0, HOUR_MS);
    if ((long)way / 2 == 2) sleep(3600);
    if ((long)way / 2 == 3) sigwaitinfo(&all, NULL);
    CHECK(!"woken");
    return NULL;
}

/* Streams are flushed after the last exit handler, so this gives woken threads time to act. */
static ssize_t flush_slowly(void *cookie, const char *bytes, size_t size) {
    (void)cookie, (void)bytes;
    usleep(50000);
    CHECK(waitpid(-1, NULL, __WALL | WNOHANG) < 0 && errno == ECHILD);
    return (ssize_t)size;
}

static void leave(int signal) { _exit(signal != SIGALRM); }

/* The signal may catch a register with a flag in the low byte of a pointer to the newest block. A
 * gap keeps that from pointing into the lost one. */
static void allocate_until_signal(void) {
    static void *volatile gap;
    gap = malloc(100000);
    CHECK(gap);
    signal(SIGALRM, leave);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 2000}, NULL);
    for (;;) free(keep(malloc(64)));
}

static void forbid_pread(void) {
    struct sock_filter code[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_pread64, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, code}) == 0);
}

static void exit_from_vfork_child(void) {
    if (vfork() == 0) _exit(0);
    wait(NULL);
    raise(SIGKILL);
}

SITE static void lose_deep_in_the_stack(void) {
    char padding[16 << 10];
    keep(padding);
    lose();
    keep(padding);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    const char *mode = arguments[1];
    lose_deep_in_the_stack();
    if (!strcmp(mode, "waiting")) start(wait_in, 8);
    if (!strcmp(mode, "resizing")) start(resize, 4);
    if (!strcmp(mode, "breeding")) start(breed, 2);
    if (!strcmp(mode, "handler")) allocate_until_signal();
    if (!strcmp(mode, "sandbox")) forbid_pread();
    if (!strcmp(mode, "vfork")) exit_from_vfork_child();
    if (!strcmp(mode, "new-user")) CHECK(setuid(65534) == 0);
    fputc('x', fopencookie(NULL, "w", (cookie_io_functions_t){.write = flush_slowly}));
    return 0;
}
