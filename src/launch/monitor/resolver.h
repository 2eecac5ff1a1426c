/* resolver.h: looks names up while the program runs, on a thread that gets only idle cores. */
#pragma once
#include <pthread.h>

#include "symbols/names.h"

/* All zeros but `names` is a resolver at rest. */
struct resolver {
    struct names *names;
    struct names_batch *batch; /* the one that the thread has, if any */
    enum names_effort effort;
    pthread_t thread;
};

/* Takes in what the thread has finished, and gives it what is wanted now. Never waits. */
void resolver_advance(struct resolver *resolver, enum names_effort most);
/* Looks up all that is still wanted, quickly. The thread may be left running, so the names must
 * then last as long as the process. */
void resolver_finish(struct resolver *resolver);
