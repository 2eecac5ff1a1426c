/* busy-threads.h: threads that are at work when their process exits. */
#pragma once
#include <pthread.h>

#include "site.h"

enum { ROWS = 64 };

static int started;

/* Each routine that is given to `start` calls this once it is under way. */
static void announce(void) { __atomic_fetch_add(&started, 1, __ATOMIC_RELAXED); }

/* The rows' only pointers are in a block that is for ever being moved. */
static void *resize(void *unused) {
    void **table = malloc(ROWS * sizeof *table);
    for (int i = 0; i < ROWS; i++) table[i] = calloc(1, 100);
    announce();
    for (size_t i = 0;; i++) table = keep(realloc(table, ROWS * sizeof *table + i % 2 * 300000));
    return unused;
}

static void *briefly(void *block) {
    free(block);
    return NULL;
}

static void *breed(void *unused) {
    announce();
    for (pthread_t thread;;)
        if (pthread_create(&thread, NULL, briefly, malloc(50)) == 0) pthread_join(thread, NULL);
    return unused;
}

static void start(void *(*routine)(void *), long count) {
    for (long i = 0; i < count; i++) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, routine, (void *)i) == 0);
    }
    while (__atomic_load_n(&started, __ATOMIC_RELAXED) < count) usleep(100);
    usleep(2000);
}
