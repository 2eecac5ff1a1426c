/* For the page's tests: a rank whose three workers keep different amounts.
 *   page-workers KIB [HOW [child]]
 * Worker N keeps N * KIB KiB, and the third keeps 4 MiB more. HOW is the way to end: `kill`,
 * `crash`, `wait` until a signal comes, or an exit status. With `child`, a forked child does all
 * that, and with `orphan` one that nobody waits for. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
enum { WORKERS = 3 };

static void *volatile kept[WORKERS + 2];
static size_t unit;

static NOINLINE void keep_part(size_t number) { kept[number] = malloc(number * unit); }
static NOINLINE void keep_index(void) { kept[0] = malloc(4 << 20); }

static void *work(void *number) {
    keep_part((uintptr_t)number);
    if ((uintptr_t)number == WORKERS) keep_index();
    return NULL;
}

/* The pipe's other end closes when the child dies, which tells the parent nothing of how. */
static int outlive(const int *ends) {
    char byte;
    close(ends[1]);
    return read(ends[0], &byte, 1) < 0;
}

int main(int argc, char **argv) {
    const char *how = argc > 2 ? argv[2] : "0";
    int ends[2];
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    unit = strtoul(argv[1], NULL, 10) << 10;
    if (argc > 3 && !pipe(ends) && fork())
        return strcmp(argv[3], "orphan") ? wait(NULL) < 0 : outlive(ends);
    for (uintptr_t number = 1; number <= WORKERS; number++) {
        pthread_t thread;
        pthread_create(&thread, NULL, work, (void *)number);
        pthread_join(thread, NULL);
    }
    if (!strcmp(how, "kill")) raise(SIGKILL);
    if (!strcmp(how, "crash")) raise(SIGSEGV);
    if (!strcmp(how, "wait")) {
        printf("%d\n", getpid());
        fflush(stdout);
        pause();
    }
    return atoi(how);
}
