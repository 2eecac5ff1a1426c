// The result of a thread that was joined without taking it is lost; that of one that can still be
// joined is reachable. glibc 2.43 changed how a thread's descriptor tells the two apart.
// expect: make_dropped_result lost_bytes 3000
// expect: make_awaited_result reachable_bytes 500
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define FRAME __attribute__((noipa))

static volatile int awaited_result_made;

FRAME void *make_dropped_result(void *unused) {
    (void)unused;
    void *volatile result = malloc(3000);
    return result;
}

FRAME void *make_awaited_result(void *unused) {
    (void)unused;
    void *volatile result = malloc(500);
    awaited_result_made = 1;
    return result;
}

int main(void) {
    pthread_t joined, never_joined;
    if (pthread_create(&never_joined, NULL, make_awaited_result, NULL)) return 1;
    if (pthread_create(&joined, NULL, make_dropped_result, NULL)) return 1;
    pthread_join(joined, NULL);
    do usleep(100000);
    while (!awaited_result_made);
    puts("1 of 2 threads joined");
    return 0;
}
