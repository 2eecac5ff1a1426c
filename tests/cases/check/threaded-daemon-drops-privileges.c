// A daemon starts as root, becomes nobody, and exits while a worker still waits. It gets a verdict:
// 10 blocks are lost, and the one that the worker's stack holds is reachable.
// needs: root, as it changes its user
// expect: drop_requests lost_bytes 10000
// expect: open_buffer reachable_bytes 500
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))
enum { NOBODY = 65534 };
static pthread_barrier_t started;
void *volatile sink;

FRAME void open_buffer(void *volatile *slot) { *slot = malloc(500); }

FRAME void drop_requests(void) {
    for (int i = 0; i < 10; i++) sink = malloc(1000);
    sink = NULL;
}

static void *work(void *unused) {
    void *volatile buffer;
    open_buffer(&buffer);
    pthread_barrier_wait(&started);
    for (;;) pause();
    return unused;
}

int main(void) {
    if (setgid(NOBODY) || setuid(NOBODY)) {
        perror("this case needs root");
        return 1;
    }
    pthread_t worker;
    pthread_barrier_init(&started, NULL, 2);
    if (pthread_create(&worker, NULL, work, NULL)) return 1;
    pthread_barrier_wait(&started);
    drop_requests();
    puts("shutting down");
    return 0;
}
