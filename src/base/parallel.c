#include "base/parallel.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/progress.h"

struct loop {
    const char *task;
    parallel_step *step;
    void *context;
    size_t count;
    atomic_size_t next, workers;
};

static void work(struct loop *loop, size_t worker) {
    for (size_t index; (index = loop->next++) < loop->count;) {
        if (!worker && loop->task) progress_show(loop->task, index, loop->count);
        loop->step(loop->context, worker, index);
    }
}

static void *help(void *argument) {
    struct loop *loop = argument;
    work(loop, ++loop->workers);
    return NULL;
}

void parallel_for(const char *task, size_t count, size_t workers, parallel_step *step,
                  void *context) {
    struct loop loop = {.task = task, .step = step, .context = context, .count = count};
    VEC(pthread_t) helpers = {0};
    for (size_t i = 1; i < workers && i < count; i++) {
        pthread_t helper;
        if (pthread_create(&helper, NULL, help, &loop) != 0) break;
        VEC_PUSH(helpers, helper);
    }
    work(&loop, 0);
    VEC_EACH(helper, helpers) pthread_join(*helper, NULL);
    VEC_FREE(helpers);
}
