/* Spends known times in known places. The argument chooses how. */
#include <dlfcn.h>
#include <linux/futex.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "../common/asleep.h"
#include "../common/burn.h"
#include "cairn/cairn.h"

static void tell(const char *name, int64_t ns) {
    printf("%s %lld\n", name, (long long)ns);
    fflush(stdout);
}

/* The thread that a scene waits for stores its id here, just before the call that blocks. */
static volatile long waiter;

static void will_wait(void) { waiter = syscall(SYS_gettid); }

/* However late the waiter comes, its wait lasts at least this long. */
static void keep_waiting(useconds_t microseconds) {
    await_sleep(&waiter);
    waiter = 0;
    usleep(microseconds);
}

/* Prints the wall-clock time that a call really took, as the oracle. */
#define TIMED(function)                                                                 \
    do {                                                                                \
        int64_t start = clock_ns(CLOCK_MONOTONIC);                                      \
        function();                                                                     \
        printf("%s %lld\n", #function, (long long)(clock_ns(CLOCK_MONOTONIC) - start)); \
    } while (0)

SITE void heavy(void) { burn(450); }
SITE void light(void) { burn(150); }

SITE void *both(void *unused) {
    for (int i = 0; i < 3; i++) heavy();
    for (int i = 0; i < 3; i++) light();
    return keep(unused);
}

static void split(void) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, both, NULL) == 0);
    both(NULL);
    pthread_join(thread, NULL);
    tell("process", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
    tell("stalled", stalled_ns);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int ends[2];
static sigjmp_buf escape;

static void *holder(void *unused) {
    pthread_mutex_lock(&mutex);
    CHECK(write(ends[1], "!", 1) == 1);
    keep_waiting(200000);
    pthread_mutex_unlock(&mutex);
    keep_waiting(200000);
    CHECK(write(ends[1], "line\n", 5) == 5);
    return unused;
}

static void jump_out(int number) { siglongjmp(escape, number); }

SITE void sleeps(void) { CHECK(sleep(1) == 0); }
SITE void locks(void) { CHECK(pthread_mutex_lock(&mutex) == 0); }
SITE void reads_a_line(void) { CHECK(fgets((char[8]){0}, 8, stdin)); }
SITE void computes(void) { burn(200); }

SITE void on_futex(void) {
    CHECK(syscall(SYS_futex, &(int){0}, FUTEX_WAIT, 0, &(struct timespec){0, 200000000}) == -1);
}

SITE void jumps_out(void) {
    signal(SIGALRM, jump_out);
    if (sigsetjmp(escape, 1)) return;
    ualarm(200000, 0);
    sleep(3600);
}

static void waits(void) {
    pthread_t thread;
    CHECK(pipe(ends) == 0 && dup2(ends[0], 0) == 0);
    CHECK(pthread_create(&thread, NULL, holder, NULL) == 0);
    CHECK(read(0, &(char){0}, 1) == 1);
    will_wait();
    TIMED(locks);
    will_wait();
    TIMED(reads_a_line);
    pthread_join(thread, NULL);
    TIMED(sleeps);
    TIMED(on_futex);
    TIMED(jumps_out);
    TIMED(computes);
}

/* The C library makes this wait for itself, so no hook sees it. */
static pthread_once_t once = PTHREAD_ONCE_INIT;
static void slow_start(void) {
    CHECK(write(ends[1], "!", 1) == 1);
    keep_waiting(300000);
}
static void *starter(void *unused) { return pthread_once(&once, slow_start), unused; }
SITE void unseen(void) { CHECK(pthread_once(&once, slow_start) == 0); }

static void hidden_wait(void) {
    pthread_t thread;
    CHECK(pipe(ends) == 0 && pthread_create(&thread, NULL, starter, NULL) == 0);
    CHECK(read(ends[0], &(char){0}, 1) == 1);
    will_wait();
    TIMED(unseen);
    computes();
}

SITE void *stuck(void *unused) {
    will_wait();
    pause();
    return keep(unused);
}

static void abandon(int number) {
    pthread_t thread;
    tell("begun", clock_ns(CLOCK_MONOTONIC));
    CHECK(pthread_create(&thread, NULL, stuck, NULL) == 0);
    await_sleep(&waiter);
    tell("asleep", clock_ns(CLOCK_MONOTONIC));
    usleep(500000);
    tell("ending", clock_ns(CLOCK_MONOTONIC));
    if (number) raise(number);
}

static void kills_child(void) {
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (!child) {
        CHECK(write(ends[1], "!", 1) == 1);
        nanosleep(&(struct timespec){3600, 0}, NULL);
    }
    CHECK(child > 0 && read(ends[0], &(char){0}, 1) == 1);
    waiter = child;
    keep_waiting(1000000);
    CHECK(kill(child, SIGKILL) == 0 && wait(NULL) == child);
}

SITE void while_paused(void) {
    burn(100);
    usleep(200000);
    CHECK(write(1, "\n", 1) == 1);
}

static void paused(void) {
    TIMED(computes);
    int64_t before = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    cairn_pause();
    while_paused();
    cairn_resume();
    int64_t left_out = clock_ns(CLOCK_PROCESS_CPUTIME_ID) - before;
    light();
    tell("unpaused", clock_ns(CLOCK_PROCESS_CPUTIME_ID) - left_out);
}

static void forks(void) {
    if (!fork()) {
        light();
        tell("child", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
        tell("stalled", stalled_ns);
        _exit(0);
    }
    computes();
    wait(NULL);
    tell("parent", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

static void notified(union sigval value) {
    light();
    CHECK(write(value.sival_int, "!", 1) == 1);
}

/* The C library starts this thread itself, on the signal that cairn samples with. */
static void notifies(void) {
    timer_t timer;
    CHECK(pipe(ends) == 0);
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_int = ends[1]};
    event.sigev_notify_function = notified;
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL) == 0);
    CHECK(read(ends[0], &(char){0}, 1) == 1);
    tell("process", clock_ns(CLOCK_PROCESS_CPUTIME_ID));
}

SITE void in_allocator(void) {
    for (int i = 0; i < 20000; i++) free(keep(malloc(16 + (size_t)i % 2000)));
}
SITE void in_loader(void) {
    for (int i = 0; i < 10; i++) CHECK(dlclose(dlopen("libm.so.6", RTLD_NOW)) == 0);
}
SITE void in_vdso(void) {
    for (int i = 0; i < 30000; i++) clock_ns(CLOCK_MONOTONIC);
}

/* The clock alone could leap over the whole second; see burn.h. */
static void everywhere(void) {
    for (int round = 0; round < 50 || clock_ns(CLOCK_THREAD_CPUTIME_ID) < 1000000000; round++) {
        in_allocator();
        in_loader();
        in_vdso();
    }
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (!strcmp(words[1], "split")) split();
    if (!strcmp(words[1], "waits")) waits();
    if (!strcmp(words[1], "hidden-wait")) hidden_wait();
    if (!strcmp(words[1], "exit")) abandon(0);
    if (!strcmp(words[1], "kill")) abandon(SIGKILL);
    if (!strcmp(words[1], "kills-child")) kills_child();
    if (!strcmp(words[1], "paused")) paused();
    if (!strcmp(words[1], "notifies")) notifies();
    if (!strcmp(words[1], "forks")) forks();
    if (!strcmp(words[1], "everywhere")) everywhere();
    return 0;
}
