/* A signal handler allocates in the middle of a realloc, and its block then lives long. */
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>

#include "../common/site.h"

static size_t page;
static char *buffer;
static void *volatile made;

SITE void on_fault(int number) {
    (void)number;
    mprotect(buffer + page, page, PROT_READ | PROT_WRITE);
    made = malloc(24);
}

int main(void) {
    page = (size_t)getpagesize();
    mallopt(M_MMAP_THRESHOLD, 1 << 24);
    free(keep(malloc(24))); /* the handler's block comes from the thread's cache */
    buffer = memalign(page, 3 * page);
    void *in_the_way = keep(malloc(3 * page));
    signal(SIGSEGV, on_fault);
    mprotect(buffer + page, page, PROT_NONE);
    buffer = realloc(buffer, 8 * page);
    CHECK(made);
    for (int i = 0; i < 2000; i++) free(keep(malloc(100)));
    free(made);
    free(in_the_way);
    free(buffer);
    return 0;
}
