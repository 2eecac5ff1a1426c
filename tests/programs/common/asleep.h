/* asleep.h: waiting until another thread or process is blocked. */
#pragma once
#include "site.h"

static inline int is_asleep(long tid) {
    char path[64], state = 0;
    snprintf(path, sizeof path, "/proc/%ld/stat", tid);
    FILE *file = fopen(path, "r");
    CHECK(file && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
    return state == 'S';
}

/* The thread stores its id in `tid` just before the call that blocks. */
static inline void await_sleep(const volatile long *tid) {
    while (!*tid || !is_asleep(*tid)) usleep(1000);
}
