/* siblings HOW: starts children or threads that all do the same, and lets them run at once. */
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIBLINGS = 60, BLOCKS = 400, SIZE = 1000 };

static void *volatile sink;
static char stack[1 << 16] __attribute__((aligned(16)));

__attribute__((noinline)) void *work(void *unused) {
    for (int i = 0; i < BLOCKS; i++) {
        void *block = sink = malloc(SIZE);
        free(block);
    }
    return unused;
}

static int run_child(void *unused) { _exit(work(unused) != NULL); }

static void start_process(const char *how, char *self) {
    char *arguments[] = {self, "work", NULL};
    if (strcmp(how, "fork") == 0 && fork() == 0) run_child(NULL);
    if (strcmp(how, "syscall") == 0 && syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0)
        run_child(NULL);
    if (strcmp(how, "clone") == 0) clone(run_child, stack + sizeof stack, SIGCHLD, NULL);
    if (strcmp(how, "exec") == 0 && fork() == 0) _exit(execv(self, arguments));
    if (strcmp(how, "vfork") == 0 && vfork() == 0) _exit(execv(self, arguments));
    if (strcmp(how, "spawn") == 0) posix_spawn(&(pid_t){0}, self, NULL, NULL, arguments, NULL);
}

int main(int count, char **arguments) {
    const char *how = arguments[count - 1];
    if (strcmp(how, "work") == 0) run_child(NULL);
    free(sink = malloc(1));
    pthread_t threads[SIBLINGS];
    int are_threads = strcmp(how, "threads") == 0;
    for (int i = 0; i < SIBLINGS; i++) {
        if (are_threads) pthread_create(&threads[i], NULL, work, NULL);
        start_process(how, arguments[0]);
    }
    for (int i = 0; i < SIBLINGS; i++) are_threads ? pthread_join(threads[i], NULL) : wait(NULL);
}
