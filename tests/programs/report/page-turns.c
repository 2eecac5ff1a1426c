/* For the page's tests: 20 threads first touch two blocks. They take the pages of one in turn, and
 * each has a part of its own in the other. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
enum { THREADS = 20, PAGES = 1280 };

static char *volatile in_turn, *volatile in_parts;
static size_t page;

static NOINLINE void make_in_turn(void) { in_turn = aligned_alloc(page, PAGES * page); }
static NOINLINE void make_in_parts(void) { in_parts = aligned_alloc(page, PAGES * page); }

static NOINLINE void take_turns(size_t number) {
    for (size_t i = number; i < PAGES; i += THREADS) in_turn[i * page] = 1;
}

static NOINLINE void fill_part(size_t number) {
    for (size_t i = 0; i < PAGES / THREADS; i++)
        in_parts[(number * PAGES / THREADS + i) * page] = 1;
}

static void *work(void *number) {
    take_turns((uintptr_t)number);
    fill_part((uintptr_t)number);
    return NULL;
}

int main(void) {
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* a huge page would be one thread's */
    page = (size_t)sysconf(_SC_PAGESIZE);
    make_in_turn();
    make_in_parts();
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return 0;
}
