/* How the runtime learns which call path created a thread. Threads that are made in any other way,
 * as a pool's are, are taken on at their first event. */
#include "runtime/core/guard.h"
#include "runtime/hooks/windows/hooks.h"

static __typeof__(&CreateThread) real_create;
static __typeof__(&CreateRemoteThreadEx) real_create_in;

/* DLLs have been told of the thread by now, and may have given it its first event. */
static DWORD run_thread(void *argument) {
    struct thread *thread = argument;
    LPTHREAD_START_ROUTINE routine = (LPTHREAD_START_ROUTINE)(void *)thread->routine;
    argument = thread->argument;
    this_thread.guard_word = ARCH_CALLER_SP() | GUARD_OWN_CALLS;
    if (this_thread.thread) {
        struct thread_record *record = this_thread.thread->record;
        if (record && !(record->flags & THREAD_GROUP) && thread->creator != CAIRN_NO_CONTEXT)
            record->creator = thread->creator;
        thread_release(thread);
    } else {
        thread_begin(thread);
    }
    this_thread.guard_word = GUARD_IDLE;
    return routine(argument);
}

/* Puts run_thread in the routine's place, unless it gives NULL. */
static struct thread *intercept(const struct frame_state *caller, LPTHREAD_START_ROUTINE *routine,
                                void **argument) {
    struct thread *thread = thread_prepare(caller, (void *(*)(void *))(void *)*routine, *argument);
    if (thread) {
        *routine = run_thread;
        *argument = thread;
    }
    return thread;
}

static HANDLE conclude(struct thread *thread, HANDLE handle) {
    if (thread && !handle) thread_release(thread);
    return handle;
}

static HANDLE create(SECURITY_ATTRIBUTES *security, SIZE_T stack_size,
                     LPTHREAD_START_ROUTINE routine, void *argument, DWORD flags, DWORD *id) {
    struct thread *thread = intercept(&ARCH_CALLER(), &routine, &argument);
    return conclude(thread, real_create(security, stack_size, routine, argument, flags, id));
}

static HANDLE create_in(HANDLE process, SECURITY_ATTRIBUTES *security, SIZE_T stack_size,
                        LPTHREAD_START_ROUTINE routine, void *argument, DWORD flags,
                        LPPROC_THREAD_ATTRIBUTE_LIST attributes, DWORD *id) {
    struct thread *thread = process == GetCurrentProcess() && routine != run_thread
                                ? intercept(&ARCH_CALLER(), &routine, &argument)
                                : NULL;
    return conclude(thread, real_create_in(process, security, stack_size, routine, argument, flags,
                                           attributes, id));
}

void watch_threads(void) {
    static const struct os_rebinding rebindings[] = {
        {"CreateThread", (void *)create, (void **)&real_create},
        {"CreateRemoteThreadEx", (void *)create_in, (void **)&real_create_in},
    };
    static struct hooked_library kernelbase = HOOKED_LIBRARY(L"kernelbase.dll", rebindings);
    rebind_library(&kernelbase);
}
