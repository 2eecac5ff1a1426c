/* Threads are suspended while this one holds the lock of the process's heap, which the system uses
 * without passing a hook. A thread that is using any other heap is marked as inside cairn. */
#include "runtime/os/stop_the_world.h"

#include "runtime/os/windows/system.h"

enum { THREAD_BASICS_CLASS = 0, NS_PER_MS = 1000000 };

struct stopped {
    struct os_stopped_thread thread;
    HANDLE handle;
    CONTEXT context;
};

struct os_stopper {
    const struct os_world *world; /* while it is stopped */
};

struct heap_locks heap_locks;
static struct os_stopper stopper;
static HANDLE heaps[MAX_HEAPS];
static size_t heap_count;

/* Closes the last. The documented way to list threads allocates. */
static HANDLE next_thread(HANDLE last) {
    NTSTATUS(*get_next)
    (HANDLE, HANDLE, ACCESS_MASK, ULONG, ULONG, HANDLE *) = NTDLL_FUNCTION("NtGetNextThread");
    HANDLE next = NULL;
    if (!get_next || get_next(GetCurrentProcess(), last,
                              THREAD_SUSPEND_RESUME | THREAD_GET_CONTEXT |
                                  THREAD_QUERY_INFORMATION | SYNCHRONIZE,
                              0, 0, &next))
        next = NULL;
    if (last) CloseHandle(last);
    return next;
}

static bool has_ended(HANDLE thread) { return WaitForSingleObject(thread, 0) == WAIT_OBJECT_0; }

struct os_thread_count os_count_threads(void) {
    struct os_thread_count count = {0};
    for (HANDLE thread = NULL; (thread = next_thread(thread));) count.threads += !has_ended(thread);
    return count;
}

static bool is_stopped(const struct os_world *world, DWORD id) {
    for (const struct os_stopped_thread *thread = world->threads; thread; thread = thread->next)
        if (thread->id == id) return true;
    return id == GetCurrentThreadId();
}

/* Reading its registers waits until it has really stopped. */
static bool stop(struct os_world *world, HANDLE handle) {
    struct {
        NTSTATUS status;
        void *environment_block;
        uintptr_t rest[4];
    } basics;
    struct stopped *stopped = world->allocate(sizeof *stopped);
    HANDLE self = GetCurrentProcess();
    if (!stopped ||
        !DuplicateHandle(self, handle, self, &stopped->handle, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return false;
    stopped->context.ContextFlags = CONTEXT_FULL;
    bool is_suspended = SuspendThread(handle) != (DWORD)-1;
    if (!is_suspended || !GetThreadContext(handle, &stopped->context) ||
        NtQueryInformationThread(handle, (THREADINFOCLASS)THREAD_BASICS_CLASS, &basics,
                                 sizeof basics, NULL)) {
        if (is_suspended) ResumeThread(handle);
        CloseHandle(stopped->handle);
        return WaitForSingleObject(handle, 100) == WAIT_OBJECT_0; /* it was ending */
    }
    CONTEXT *context = &stopped->context;
    stopped->thread = (struct os_stopped_thread){
        .next = world->threads,
        .id = GetThreadId(handle),
        .sp = context->Rsp,
        .descriptor = locals_of(basics.environment_block),
        .registers = {(uintptr_t)&context->Rax, offsetof(CONTEXT, Rip) - offsetof(CONTEXT, Rax)},
        .vector_registers = {(uintptr_t)context->FltSave.XmmRegisters,
                             sizeof context->FltSave.XmmRegisters}};
    world->threads = &stopped->thread;
    return true;
}

/* Until a round finds none that is new. */
static bool stop_all(struct os_world *world) {
    for (const struct os_stopped_thread *before = world->threads;; before = world->threads) {
        bool stopped_all = true;
        for (HANDLE thread = NULL; (thread = next_thread(thread));)
            if (stopped_all && !has_ended(thread) && !is_stopped(world, GetThreadId(thread)))
                stopped_all = stop(world, thread);
        if (!stopped_all || world->threads == before) return stopped_all;
    }
}

enum os_stop_result os_world_stop(struct os_world *world) {
    if (LOAD_RELAXED(heap_locks.held)) return OS_STOP_TIMED_OUT;
    heap_count = GetProcessHeaps(MAX_HEAPS, heaps);
    heap_locks.lock(GetProcessHeap());
    world->stopper = &stopper;
    stopper.world = world;
    if (stop_all(world)) return OS_STOPPED;
    os_world_resume(world);
    return OS_STOP_TIMED_OUT;
}

void os_world_resume(struct os_world *world) {
    if (!world->stopper) return;
    heap_locks.unlock(GetProcessHeap());
    for (struct os_stopped_thread *thread = world->threads; thread; thread = thread->next) {
        ResumeThread(((struct stopped *)thread)->handle);
        CloseHandle(((struct stopped *)thread)->handle);
    }
    world->threads = NULL;
    world->stopper = NULL;
    stopper.world = NULL;
}

/* ExitProcess kills them before it runs any DLL's destructors. */
void os_world_park(struct os_world *world) { (void)world; }

void os_sleep(uint64_t nanoseconds) { Sleep((DWORD)(nanoseconds / NS_PER_MS)); }

const HANDLE *heaps_to_walk(size_t *count) {
    if (!stopper.world) heap_count = GetProcessHeaps(MAX_HEAPS, heaps);
    *count = heap_count;
    return heap_count <= MAX_HEAPS && !LOAD_RELAXED(heap_locks.held) ? heaps : NULL;
}
