/* How the runtime learns that threads start and end. Those that libc makes for itself are taken on
 * at their first event instead. */
#include <limits.h>
#include <pthread.h>
#include <threads.h>

#include "runtime/base/lock.h"
#include "runtime/core/guard.h"
#include "runtime/core/thread_creation.h"
#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/space.h"
#include "runtime/sources/leaks/os/linux/given_stacks.h"

static pthread_key_t end_key;
static bool have_end_key;

/* The key's value is one of these: the round of destructors in which it is called next. */
static const char rounds[PTHREAD_DESTRUCTOR_ITERATIONS];

static void at_thread_end(void *round) {
    if (fork_page.phase != PHASE_RECORDING) return;
    if (round == rounds && cairn_enter()) {
        thread_finish(this_thread.thread);
        cairn_leave();
    }
    /* Other destructors, as an allocator's, leave stale words too. */
    if (round == &rounds[COUNT_OF(rounds) - 1])
        given_stacks_notice_thread_end();
    else if (os_given_stack().size)
        pthread_setspecific(end_key, (const char *)round + 1);
}

static void make_end_key(void *unused) {
    (void)unused;
    if (!have_end_key)
        STORE_RELEASE(have_end_key, pthread_key_create(&end_key, at_thread_end) == 0);
}

void os_thread_watch_end(void) {
    if (!LOAD_ACQUIRE(have_end_key)) run_locked(make_end_key, NULL);
    if (have_end_key) pthread_setspecific(end_key, rounds);
}

static void *run_thread(void *argument) {
    struct thread *thread = argument;
    void *(*routine)(void *) = thread->routine;
    argument = thread->argument;
    libc_notice_thread_start();
    this_thread.guard_word = ARCH_CALLER().sp | GUARD_OWN_CALLS;
    SIGNAL_FENCE();
    if (this_thread.thread)
        thread_release(thread); /* a signal handler had the first event */
    else
        thread_begin(thread);
    SIGNAL_FENCE();
    this_thread.guard_word = GUARD_IDLE;
    return routine(argument);
}

EXPORTED int pthread_create(pthread_t *restrict handle, const pthread_attr_t *restrict attributes,
                            void *(*routine)(void *), void *restrict argument) {
    struct thread *thread = thread_prepare(&ARCH_CALLER(), routine, argument);
    if (!thread) return OS_NEXT(pthread_create)(handle, attributes, routine, argument);
    int failure = OS_NEXT(pthread_create)(handle, attributes, run_thread, thread);
    if (failure) thread_release(thread);
    return failure;
}

/* The routine's int comes back in the same register as a pointer. */
EXPORTED int thrd_create(thrd_t *handle, thrd_start_t routine, void *argument) {
    struct thread *thread =
        thread_prepare(&ARCH_CALLER(), (void *(*)(void *))(cairn_function)routine, argument);
    if (!thread) return OS_NEXT(thrd_create)(handle, routine, argument);
    int result = OS_NEXT(thrd_create)(handle, (thrd_start_t)(cairn_function)run_thread, thread);
    if (result != thrd_success) thread_release(thread);
    return result;
}
