/* How the runtime learns that threads start and get names. Those that libc makes for itself are
 * taken on at their first event instead. */
#include <pthread.h>
#include <threads.h>

#include "runtime/core/guard.h"
#include "runtime/core/thread_names.h"
#include "runtime/os/linux/libc.h"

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

EXPORTED int pthread_setname_np(pthread_t thread, const char *name) {
    int failure = OS_NEXT(pthread_setname_np)(thread, name);
    if (!failure) thread_was_named((uintptr_t)thread, name);
    return failure;
}
