/* Threads swap new blocks into shared places and free what they find there. In the end a child and
 * its parent each free all that is left, so no block from make() stays. */
#include <pthread.h>
#include <stdint.h>
#include <sys/wait.h>

#include "../common/site.h"

enum { THREADS = 4, PLACES = 50021, SWAPS = 100000 };

static void *places[PLACES];

SITE static void *make(size_t size) { return keep(malloc(size)); }

static void *swap(void *seed) {
    uint64_t state = (uintptr_t)seed;
    for (int i = 0; i < SWAPS; i++) {
        state = state * 6364136223846793005U + 1;
        void *block = make(i % 1000 ? 100 + (state >> 58) : 100000);
        free(__atomic_exchange_n(&places[(state >> 20) % PLACES], block, __ATOMIC_ACQ_REL));
    }
    return NULL;
}

int main(void) {
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, swap, (void *)(i + 1)) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    pid_t child = fork();
    if (child == 0) swap(NULL);
    for (int i = 0; i < PLACES; i++) free(places[i]);
    int status = 0;
    CHECK(child == 0 || waitpid(child, &status, 0) == child);
    return status != 0;
}
