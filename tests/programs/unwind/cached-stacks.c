/* Allocates often enough on each of many call paths that their stacks are cached.
 *   cached-stacks paths | deep | threads | signals
 *   cached-stacks plugins FIRST.so SECOND.so      built from this file with -DPLUGIN=1 and 2 */
#include <alloca.h>
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

#define FRAME __attribute__((noinline))
/* Keeps a call from becoming a jump, and functions from being folded into one. */
#define KEEP(value) __asm__ volatile("# %c1" : : "r"(value), "i"(__LINE__) : "memory")

#ifdef PLUGIN

/* The two plugins are loaded at one address in turn, and their stacks are word for word the same.
 */
void plugin_call(void (*function)(unsigned), unsigned route) {
    volatile int which = PLUGIN;
    function(route);
    KEEP(which);
}

#else

enum { REPEATS = 64, THREADS = 4 };

static void follow(unsigned route);

/* The hooks treat these differently: inline, after clearing, as a resize, and on the slow path. */
FRAME static void allocate(void) {
    void *blocks[] = {malloc(24), calloc(5, 8), malloc(3000), aligned_alloc(64, 64)};
    KEEP(blocks);
    blocks[0] = realloc(blocks[0], 200);
    KEEP(blocks);
    for (size_t i = 0; i < sizeof blocks / sizeof *blocks; i++) free(blocks[i]);
}

FRAME static void left(unsigned route) {
    follow(route);
    KEEP(route);
}

FRAME static void right(unsigned route) {
    follow(route);
    KEEP(route);
}

FRAME static void with_alloca(unsigned route) {
    char *buffer = alloca(16 * (route % 3) + 1);
    follow(route);
    KEEP(buffer);
}

FRAME static void realigned(unsigned route) {
    _Alignas(64) char aligned[64];
    char *buffer = alloca(route % 2 + 1);
    follow(route);
    KEEP(aligned);
    KEEP(buffer);
}

/* Each two bits below the route's highest choose a function. */
FRAME static void follow(unsigned route) {
    static void (*const functions[])(unsigned) = {left, right, with_alloca, realigned};
    if (route < 4)
        allocate();
    else
        functions[route % 4](route / 4);
    KEEP(route);
}

static void *paths(void *unused) {
    for (unsigned group = 256; group < 512; group += 32)
        for (unsigned i = 0; i < 32 * REPEATS; i++) follow(group + i % 32);
    return unused;
}

FRAME static void descend(int depth) {
    if (depth)
        descend(depth - 1);
    else
        for (unsigned i = 0; i < 4 * REPEATS; i++) follow(4 + i % 4);
    KEEP(depth);
}

static void deep(void) {
    for (int depth = 1; depth < 2000; depth += depth / 2 + 1) descend(depth);
}

static void threads(void) {
    for (int round = 0; round < 2; round++) {
        pthread_t ids[THREADS];
        for (int i = 0; i < THREADS; i++)
            if (pthread_create(&ids[i], NULL, paths, NULL) != 0) exit(2);
        for (int i = 0; i < THREADS; i++) pthread_join(ids[i], NULL);
    }
}

static void allocate_in_handler(int number) { follow((unsigned)number); }

static void use_the_stack(int number) {
    char junk[512];
    memset(junk, number, sizeof junk);
    KEEP(junk);
}

/* Only the handler that is raised allocates, as the timer's can interrupt malloc. */
static void signals(void) {
    signal(SIGUSR1, allocate_in_handler);
    signal(SIGALRM, use_the_stack);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
    for (unsigned i = 0; i < 100 * REPEATS; i++) {
        follow(16 + i % 16);
        raise(SIGUSR1);
    }
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
}

static void plugins(char **files) {
    for (int round = 0; round < 20; round++) {
        void *plugin = dlopen(files[round % 2], RTLD_NOW);
        if (!plugin) exit(2);
        void (*call)(void (*)(unsigned), unsigned) = dlsym(plugin, "plugin_call");
        for (unsigned i = 0; i < 4 * REPEATS; i++) call(follow, 4 + i % 4);
        dlclose(plugin);
    }
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "paths") == 0)
        paths(NULL);
    else if (strcmp(mode, "deep") == 0)
        deep();
    else if (strcmp(mode, "threads") == 0)
        threads();
    else if (strcmp(mode, "signals") == 0)
        signals();
    else if (strcmp(mode, "plugins") == 0 && argc == 4)
        plugins(argv + 2);
    else
        return 2;
    return 0;
}

#endif
