/* What only aarch64 has. The argument names a scene. */
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>

#include "../programs/common/paths.h"

/* A sample comes with each 4 ms tick, and only about one in four of calls_stub's is in the stub. */
enum { LEAF_MS = 100, STUB_MS = 320, ROUNDS = 100000 };

static void *volatile root, *volatile kept;
static volatile int work;

/* Neither has an unwind entry, or saves the link register. One has a frame all the same. */
void bare_leaf(long rounds), roomy_leaf(long rounds);
__asm__(".text; .type bare_leaf, %function; bare_leaf: subs x0, x0, #1; b.ne bare_leaf; ret;"
        ".size bare_leaf, . - bare_leaf; .type roomy_leaf, %function; roomy_leaf: sub sp, sp, #96;"
        "1: cbz x0, 2f; sub x0, x0, #1; b 1b; 2: add sp, sp, #96; ret;"
        ".size roomy_leaf, . - roomy_leaf");

SITE void calls_bare(void) { bare_leaf(ROUNDS), work++; }
SITE void calls_roomy(void) { roomy_leaf(ROUNDS), work++; }

SITE void calls_stub(void) {
    for (int i = 0; i < ROUNDS; i++) work += abs(i);
}

SITE void spin(void (*step)(void), clock_t milliseconds) {
    for (clock_t end = clock() + milliseconds * 1000; clock() < end;) step();
}

SITE void hold_by_tagged_pointer(void) {
    root = (void *)((uintptr_t)malloc(1000) | (uintptr_t)0xa0 << 56);
}

SITE void lose(void) {
    void **parent = keep(malloc(200));
    *parent = malloc(100000);
    keep(parent);
}

SITE void churn(void) {
    for (size_t size = 1; size <= 1000; size++) free(keep(realloc(keep(malloc(size)), 2 * size)));
}

SITE void wipe_stack(void) {
    char dead[16384];
    explicit_bzero(dead, sizeof dead);
}

static void notice(int number) { work = number; }

/* The kernel never repeats this wait, and its result takes its first argument's register. */
static void wait_for_signal(void) {
    struct epoll_event event;
    int waits = epoll_create1(0);
    signal(SIGTERM, notice);
    puts("ready");
    fflush(stdout);
    CHECK(epoll_wait(waits, &event, 1, -1) == -1 && work == SIGTERM);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (strcmp(argv[1], "leaves") == 0)
        spin(calls_bare, LEAF_MS), spin(calls_roomy, LEAF_MS), spin(calls_stub, STUB_MS);
    for (unsigned i = 0; strcmp(argv[1], "paths") == 0 && i < 12000; i++) free(follow_path(i, 7));
    if (strcmp(argv[1], "wait") == 0) wait_for_signal();
    if (strcmp(argv[1], "tags") == 0) {
        puts((uintptr_t)(kept = malloc(1)) >> 56 ? "tagged" : "plain");
        hold_by_tagged_pointer(), lose(), churn(), wipe_stack();
    }
    return 0;
}
