// Four joined threads each lose a block from a local variable and one from a thread-local. From
// glibc 2.42, on Linux 6.13 or later, no guard mapping sets their cached stacks apart. Stale
// pointers there must not hide the leaks.
// expect: lose_from_local lost_bytes 4000
// expect: lose_from_thread_local lost_bytes 8000
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))

enum { WORKERS = 4 };

static __thread void *volatile cache;
static pthread_barrier_t all_started;

FRAME void lose_from_local(void) {
    void *volatile buffers[64];
    buffers[0] = malloc(1000);
    (void)buffers[0];
}

FRAME void lose_from_thread_local(void) { cache = malloc(2000); }

static void *work(void *unused) {
    lose_from_thread_local();
    pthread_barrier_wait(&all_started);
    lose_from_local();
    return unused;
}

int main(void) {
    pthread_t workers[WORKERS];
    pthread_barrier_init(&all_started, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        if (pthread_create(&workers[i], NULL, work, NULL)) return 1;
    for (int i = 0; i < WORKERS; i++) pthread_join(workers[i], NULL);
    puts("4 workers joined");
    return 0;
}
