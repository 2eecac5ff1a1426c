#!/bin/sh
# One thread is preempted inside a malloc that sets a small new peak, and meanwhile another holds 256 MiB for a moment.
# The peak must be 256 MiB, less its bound. Each child is preempted at another instruction, by single-stepping.
# shellcheck source=tests/cases/common.sh
. "$(dirname "$0")/../common.sh"
cat > case.c <<'END'
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { TIME_LIMIT_S = 20, MAX_STEPS = 100000, LONGEST_PAUSE_NS = 100000000, NOT_TRACED = 9 };

static struct {
    sem_t paused, spiked;
    volatile bool call_returned;
} *shared;

static void stop_for_parent(void) {
    if (ptrace(PTRACE_TRACEME, 0, NULL, NULL) != 0) _exit(NOT_TRACED);
    raise(SIGUSR1);
}

static void *volatile buffer, *volatile spike;

static void replace_buffer(size_t size, bool preempted) {
    free(buffer);
    if (preempted) stop_for_parent();
    buffer = malloc(size);
    shared->call_returned = preempted;
}

static void *grow_buffer(void *unused) {
    /* The first rounds make the call path known, so that the last call is short. */
    for (size_t size = 600; size <= 1000; size += 100) replace_buffer(size, size == 1000);
    return unused;
}

static void run_child(void) {
    pthread_t grower;
    pthread_create(&grower, NULL, grow_buffer, NULL);
    sem_wait(&shared->paused);
    free(spike = malloc(256 << 20));
    sem_post(&shared->spiked);
    pthread_join(grower, NULL);
    _exit(0);
}

static void wait_for_spike(void) {
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_nsec += LONGEST_PAUSE_NS;
    limit.tv_sec += limit.tv_nsec / 1000000000;
    limit.tv_nsec %= 1000000000;
    sem_timedwait(&shared->spiked, &limit);
}

/* Preempts a new child's thread after so many instructions. Returns how many it ran within its call. */
static int preempt_after(int instructions) {
    sem_init(&shared->paused, 1, 0);
    sem_init(&shared->spiked, 1, 0);
    shared->call_returned = false;
    pid_t child = fork();
    if (child == 0) run_child();
    int status;
    pid_t thread = waitpid(-1, &status, __WALL);
    if (!WIFSTOPPED(status)) exit(NOT_TRACED);
    int steps = 0;
    for (; steps < instructions && !shared->call_returned; steps++) {
        ptrace(PTRACE_SINGLESTEP, thread, NULL, NULL);
        waitpid(thread, NULL, __WALL);
    }
    sem_post(&shared->paused);
    wait_for_spike();
    ptrace(PTRACE_DETACH, thread, NULL, NULL);
    waitpid(child, NULL, 0);
    return steps;
}

int main(void) {
    cpu_set_t one_core; /* Stepping is faster so. */
    CPU_ZERO(&one_core);
    CPU_SET(sched_getcpu(), &one_core);
    sched_setaffinity(0, sizeof one_core, &one_core);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    time_t end = time(NULL) + TIME_LIMIT_S;
    int children = 1;
    for (int steps = preempt_after(MAX_STEPS); steps > 0 && time(NULL) < end; steps--) {
        preempt_after(steps);
        children++;
    }
    printf("%d\n", children);
    return 0;
}
END
cc -O0 -g -Wall -Wextra -pthread -Wl,-z,now case.c -o case
children=$("$cairn" run --quiet --no-scan -o profile -- ./case 2> log) || fail "status $?, not 0; the case needs ptrace"
least=$((255 << 20))
right=$(query "sum(each['totals'].get('peak_bytes', 0) >= $least for each in report['processes'])" profile)
[ "$right" = "$children" ] || fail "peak_bytes is at least $least in $right children, not in all $children"
