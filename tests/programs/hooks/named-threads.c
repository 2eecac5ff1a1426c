/* Names threads in every way, and ends with them still running: by exit, exec, or a kill that it
 * waits for. */
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>

#include "../common/site.h"

static sem_t ready;

static void *worker(void *how) {
    keep(malloc(10));
    if (strcmp(how, "by-prctl") == 0) prctl(PR_SET_NAME, "by-prctl, and far too long");
    if (strcmp(how, "by-self") == 0) pthread_setname_np(pthread_self(), how);
    if (strcmp(how, "by-syscall") == 0) syscall(SYS_prctl, PR_SET_NAME, how);
    if (strcmp(how, "by-proc") == 0)
        CHECK(write(open("/proc/thread-self/comm", O_WRONLY), how, strlen(how)) > 0);
    sem_post(&ready);
    for (;;) pause();
}

static int c11_worker(void *unused) {
    (void)unused;
    return pthread_setname_np(pthread_self(), "c11") - 42;
}

SITE pthread_t spawn(const char *how) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, worker, (void *)how) == 0);
    return thread;
}

SITE void start_pool(void) {
    const char *ways[] = {"by-prctl", "by-self", "by-syscall", "by-proc"};
    for (int i = 0; i < 4; i++) spawn(ways[i]);
    CHECK(pthread_setname_np(spawn(""), "by-creator") == 0);
    for (int i = 0; i < 5; i++) sem_wait(&ready);
}

SITE void start_c11(void) {
    thrd_t thread;
    int result = 0;
    CHECK(thrd_create(&thread, c11_worker, NULL) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == -42);
}

int main(int argc, char **argv) {
    CHECK(argc == 2 && sem_init(&ready, 0, 0) == 0);
    start_c11();
    start_pool();
    prctl(PR_SET_NAME, "renamed-main");
    if (strcmp(argv[1], "exec") == 0) execlp("true", "true", NULL);
    if (strcmp(argv[1], "late-kill") == 0) sleep(3);
    if (strstr(argv[1], "kill")) raise(SIGKILL);
    return 0;
}
