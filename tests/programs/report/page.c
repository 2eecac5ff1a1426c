/* For the page's tests: known amounts on known paths, in two processes and three threads.
 *   page [EXTRA]    keep_extra holds EXTRA bytes more, and keep_early that many fewer */
#include <cairn/cairn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static void *volatile kept[16];
static void *volatile passing;

static NOINLINE void keep_early(size_t size) { kept[0] = malloc(size); }
static NOINLINE void keep_extra(size_t size) { kept[1] = malloc(size); }

static NOINLINE void make_row(size_t slot) { kept[slot] = malloc(1 << 20); /* the rows */ }

static NOINLINE void load(void) {
    for (size_t slot = 2; slot < 6; slot++) make_row(slot);
    passing = NULL;
}

static NOINLINE void reload(void) {
    make_row(6);
    passing = NULL;
}

static NOINLINE void lose(void) {
    for (int i = 0; i < 100; i++) passing = malloc(300);
    passing = NULL;
}

static NOINLINE void recurse(int depth) {
    kept[8 + depth] = malloc(5000);
    if (depth) recurse(depth - 1);
    passing = NULL;
}

static void *churn(void *count) {
    pthread_setname_np(pthread_self(), "churner");
    for (intptr_t i = 0; i < (intptr_t)count; i++) {
        void *volatile block = malloc(24);
        free(block);
    }
    return NULL;
}

static NOINLINE void use_pool(void) {
    static char pool[10][64];
    for (int i = 0; i < 10; i++) cairn_heap_allocated("pool", pool[i], sizeof pool[i]);
}

static NOINLINE void in_child(void) { kept[7] = malloc(70000); }

int main(int argc, char **argv) {
    size_t extra = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    if (fork() == 0) {
        in_child();
        return 0;
    }
    wait(NULL);
    cairn_phase("loading");
    use_pool();
    keep_early(2000000 - extra);
    if (extra) keep_extra(2 * extra);
    load();
    reload();
    cairn_marker("loaded");
    cairn_phase("churning");
    lose();
    recurse(2);
    pthread_t threads[2];
    for (intptr_t i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, churn, (void *)(2000 * (i + 1)));
    for (int i = 0; i < 2; i++) pthread_join(threads[i], NULL);
    return 0;
}
