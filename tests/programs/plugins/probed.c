/* Drives probe-plugin.c. The argument names a scene. */
#include "probed.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "../../../include/cairn/cairn.h"
#include "../common/site.h"

static void in_thread(void *(*routine)(void *), intptr_t argument) {
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, routine, (void *)argument) == 0);
    pthread_join(thread, NULL);
}

SITE void *combiner(void *value) {
    errno = ERANGE;
    CHECK(getpriority(COMBINE, (intptr_t)value) == 1 && errno == ERANGE);
    return NULL;
}

SITE void saver(void) { CHECK(getpriority(SAVE, 0) > 0); }

SITE void *other_thread(void *unused) {
    CHECK(getpriority(ADD_TO_SAVED, 55) == 1 && getpriority(GRAFT, 0) == 2);
    return unused;
}

SITE void builtin(void) { keep(malloc(777)); }

SITE void interpreter(void) {
    getpriority(PUSH, 0);
    for (volatile int i = 0; i < 100; i++) builtin();
    CHECK(getpriority(POP, 0) > 0);
}

SITE void signalled(void) {
    errno = ERANGE;
    CHECK(raise(SIGUSR1) == 0 && errno == ERANGE);
}

SITE void pool(void) { CHECK(getpriority(ADD_TO_HEAP, 5000000) > 0); }

static void samples(void) {
    const int values[] = {6, 3, 12, 3};
    for (int i = 0; i < 4; i++) in_thread(combiner, values[i]);
    saver();
    in_thread(other_thread, 0);
    interpreter();
    builtin();
    signalled();
    pool();
    cairn_pause();
    in_thread(combiner, 64);
    saver();
    cairn_resume();
    in_thread(other_thread, 0);
}

static void life(void) {
    in_thread(combiner, 1);
    dlopen("libm.so.6", RTLD_NOW);
    cairn_pause();
    cairn_pause();
    if (fork() == 0) {
        cairn_resume();
        getpriority(COMBINE, 1);
        exit(0);
    }
    wait(NULL);
    cairn_resume();
    CHECK(execl("/nonexistent", "x", NULL) == -1 && errno == ENOENT);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    if (strcmp(argv[1], "samples") == 0) samples();
    if (strcmp(argv[1], "life") == 0) life();
    if (strcmp(argv[1], "chatter") == 0) getpriority(CHATTER, 100050);
    return 0;
}
