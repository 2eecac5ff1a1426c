/* daemon RESTRICTION ACTIVITY: restricts itself, loses 777 bytes, and exits while its threads are
 * busy. A thread whose wait is cut short ends the process with status 1. */
#include <fcntl.h>
#include <grp.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <time.h>

#include "../common/busy-threads.h"

enum { NOBODY = 65534, HOUR_MS = 3600000, WAYS_TO_WAIT = 9 };

static int ends[2], answers[2];

SITE static void lose(void) { keep(malloc(777)); }
SITE static void *hold(void) { return keep(malloc(500)); }

SITE static void lose_deep_in_the_stack(void) {
    char padding[16 << 10];
    keep(padding);
    lose();
    keep(padding);
}

static void *wait_in(void *argument) {
    long way = (long)argument;
    void *block = hold();
    sigset_t signals;
    sigfillset(&signals);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    struct epoll_event event;
    char byte;
    announce();
    if (way == 0) epoll_wait(epoll_create1(0), &event, 1, HOUR_MS);
    if (way == 1) poll(NULL, 0, HOUR_MS);
    if (way == 2) sleep(3600);
    if (way == 3) sigwaitinfo(&signals, NULL);
    if (way == 4) select(0, NULL, NULL, NULL, NULL);
    if (way == 5) pause();
    if (way == 6) CHECK(read(ends[0], &byte, 1) == 2);
    if (way == 7) syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &(struct timespec){3600, 0});
    while (way == 8) block = keep(block);
    CHECK(!"woken");
    return block;
}

/* The exit cannot finish until this thread has answered. */
static void *answer(void *unused) {
    announce();
    CHECK(poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, HOUR_MS) == 1);
    CHECK(write(answers[1], "", 1) == 1);
    for (;;) pause();
    return unused;
}

/* The C library runs this with the very signal that stops threads. */
static void *change_ids(void *unused) {
    announce();
    for (;;) CHECK(setgid(getgid()) == 0);
    return unused;
}

/* Streams are flushed after the last exit handler, so this gives woken threads time to act. */
static ssize_t finish(void *is_answered, const char *bytes, size_t size) {
    char byte = *bytes;
    if (is_answered) CHECK(write(ends[1], &byte, 1) == 1 && read(answers[0], &byte, 1) == 1);
    usleep(byte == 'L' ? 400000 : 20000);
    CHECK(prctl(PR_GET_DUMPABLE) != 1);
    return (ssize_t)size;
}

static void *exit_after_main(void *main_thread) {
    pthread_join((pthread_t)main_thread, NULL);
    exit(0);
}

/* Only the first page exists, and after the change of user the kernel calls all three resident. */
static void map_past_the_end(void) {
    int fd = open("short", O_RDWR | O_CREAT, 0600);
    CHECK(write(fd, "", 1) == 1);
    char *start = mmap(NULL, 3 * (size_t)getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE, fd, 0);
    CHECK(start != MAP_FAILED && close(fd) == 0);
    *(void **)start = hold();
}

static void restrict_self(const char *how) {
    if (!strcmp(how, "root")) CHECK(chroot(".") == 0 && chdir("/") == 0);
    if (!strcmp(how, "root")) CHECK(dup(0) < 20);
    if (geteuid() == 0)
        CHECK(setgroups(0, NULL) == 0 && setresgid(NOBODY, NOBODY, NOBODY) == 0 &&
              setresuid(NOBODY, NOBODY, NOBODY) == 0);
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
}

int main(int count, char **arguments) {
    CHECK(count == 3 && pipe(ends) == 0 && pipe(answers) == 0);
    const char *activity = arguments[2];
    if (!strcmp(activity, "mapping")) map_past_the_end();
    restrict_self(arguments[1]);
    lose_deep_in_the_stack();
    bool is_waiting = !strcmp(activity, "waiting");
    bool is_answering = !strcmp(activity, "answering");
    if (is_waiting) start(wait_in, WAYS_TO_WAIT);
    if (is_answering) start(answer, 1);
    if (!strcmp(activity, "resizing")) start(resize, 4);
    if (!strcmp(activity, "breeding")) start(breed, 2);
    if (!strcmp(activity, "changing")) start(change_ids, 2);
    cookie_io_functions_t functions = {.write = finish};
    fputc(is_waiting ? 'L' : 's', fopencookie(is_answering ? ends : NULL, "w", functions));
    if (strcmp(activity, "orphaned") != 0) return 0;
    pthread_t thread;
    start(wait_in, 2);
    CHECK(pthread_create(&thread, NULL, exit_after_main, (void *)pthread_self()) == 0);
    syscall(SYS_exit, 0); /* pthread_exit would load a library from outside the root */
}
