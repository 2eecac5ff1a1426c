/* Four threads wait for a mutex that main holds. Prints the waits as the threads timed them. */
#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <time.h>

#include "../common/asleep.h"

enum { WAITERS = 4 };
static pthread_mutex_t mutex = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP;
static volatile long tids[WAITERS];

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

SITE void *waiter(void *index) {
    tids[(intptr_t)index] = syscall(SYS_gettid);
    int64_t start = now();
    errno = ERANGE;
    CHECK(pthread_mutex_lock(&mutex) == 0 && errno == ERANGE);
    int64_t waited = now() - start;
    pthread_mutex_unlock(&mutex);
    return (void *)waited;
}

SITE void uncontended(void) {
    for (int i = 0; i < 1000; i++)
        CHECK(!pthread_mutex_lock(&mutex) && !pthread_mutex_unlock(&mutex));
}

SITE void flusher(void) {
    FILE *full = fopen("/dev/full", "w");
    for (int i = 0; i < 90; i++) CHECK(fflush(stdout) == 0);
    for (int i = 0; i < 10; i++) CHECK(fputc('x', full) && fflush(full) == EOF && errno == ENOSPC);
}

int main(void) {
    uncontended();
    pthread_t threads[WAITERS];
    pthread_mutex_lock(&mutex);
    for (intptr_t i = 0; i < WAITERS; i++) {
        pthread_create(&threads[i], NULL, waiter, (void *)i);
        await_sleep(&tids[i]);
    }
    usleep(100000);
    pthread_mutex_unlock(&mutex);
    for (int i = 0; i < WAITERS; i++) {
        void *waited;
        pthread_join(threads[i], &waited);
        printf("%jd\n", (intmax_t)(intptr_t)waited);
    }
    flusher();
    return 0;
}
