#include "launch/monitor/resolver.h"

#include <sched.h>

#include "base/clock.h"

#define TIMEOUT (4 * MILLISECOND)

static void *resolve_when_idle(void *batch) {
    pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0});
    names_batch_run(batch, false);
    return NULL;
}

static bool collect(struct resolver *resolver, uint64_t timeout) {
    struct timespec limit = clock_timespec(clock_read(CLOCK_REALTIME) + timeout);
    if (timeout ? pthread_timedjoin_np(resolver->thread, NULL, &limit)
                : pthread_tryjoin_np(resolver->thread, NULL))
        return false;
    names_batch_merge(resolver->names, resolver->batch);
    resolver->batch = NULL;
    return true;
}

void resolver_advance(struct resolver *resolver, enum names_effort most) {
    if (resolver->batch && !collect(resolver, 0)) return;
    /* What the end of the run would have to wait for comes first. */
    resolver->effort = NAMES_EFFORT_QUICK;
    while (!(resolver->batch = names_batch_take(resolver->names, resolver->effort))) {
        if (resolver->effort == most) return;
        resolver->effort++;
    }
    if (pthread_create(&resolver->thread, NULL, resolve_when_idle, resolver->batch) == 0) return;
    names_batch_free(resolver->batch);
    resolver->batch = NULL;
}

/* Few users may raise a thread's priority again, and on a busy machine an idle one hardly runs. So
 * we wait only while it does, and otherwise do its work over. */
static void wait_while_it_runs(struct resolver *resolver) {
    clockid_t cpu;
    if (pthread_getcpuclockid(resolver->thread, &cpu) != 0) {
        collect(resolver, TIMEOUT);
        return;
    }
    for (uint64_t before = clock_read(cpu); !collect(resolver, TIMEOUT);) {
        uint64_t after = clock_read(cpu);
        if (after < before + TIMEOUT / 4) return;
        before = after;
    }
}

void resolver_finish(struct resolver *resolver) {
    if (resolver->batch && !collect(resolver, 0)) {
        pthread_setschedparam(resolver->thread, SCHED_OTHER, &(struct sched_param){0});
        if (resolver->effort == NAMES_EFFORT_QUICK) wait_while_it_runs(resolver);
        if (resolver->batch) pthread_detach(resolver->thread);
    }
    names_set_effort(resolver->names, NAMES_EFFORT_QUICK);
    names_resolve(resolver->names);
}
