/* For the page's tests: 20 threads first touch two blocks. They take the pages of one in turn, and
 * each has a part of its own in the other.
 *   page-turns PAGES [kill]    PAGES in each block, and a multiple of 20 */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
enum { THREADS = 20 };

static char *volatile in_turn, *volatile in_parts;
static size_t page, pages;

static NOINLINE void make_in_turn(void) { in_turn = aligned_alloc(page, pages * page); }
static NOINLINE void make_in_parts(void) { in_parts = aligned_alloc(page, pages * page); }

static NOINLINE void take_turns(size_t number) {
    for (size_t i = number; i < pages; i += THREADS) in_turn[i * page] = 1;
}

static NOINLINE void fill_part(size_t number) {
    for (size_t i = 0; i < pages / THREADS; i++)
        in_parts[(number * pages / THREADS + i) * page] = 1;
}

static void *work(void *number) {
    take_turns((uintptr_t)number);
    fill_part((uintptr_t)number);
    return NULL;
}

int main(int argc, char **argv) {
    pages = strtoul(argv[1], NULL, 10);
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0); /* a huge page would be one thread's */
    page = (size_t)sysconf(_SC_PAGESIZE);
    make_in_turn();
    make_in_parts();
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, work, (void *)i);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    return argc > 2 ? raise(SIGKILL) : 0;
}
