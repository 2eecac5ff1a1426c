/* stop_the_world.h: stopping the process's other threads, in a way that they do not notice.
 * Context: under the runtime's lock. */
#pragma once
#include "runtime/os/modules.h"

struct os_thread_count {
    uint32_t threads; /* 0 if unknown */
    enum {
        OS_UNCONFINED, /* or no more confined than the whole container */
        OS_CONFINED,   /* by a service manager, say: only everyday system calls are safe */
        OS_SANDBOXED,  /* by the program itself: none are */
    } confinement;
};
struct os_thread_count os_count_threads(void);

struct os_stopped_thread {
    struct os_stopped_thread *next;
    uint32_t id;
    uintptr_t sp;
    uintptr_t descriptor; /* its thread-local storage is at a fixed distance from this */
    struct address_range registers, vector_registers;
};

struct os_world {
    /* Set by the caller: gives zeroed memory or NULL, and uses no thread-local storage. */
    void *(*allocate)(size_t size);
    void *(*allocate_for_good)(size_t size); /* the same, but never freed */
    bool is_exiting;                         /* so a wait that the stop cuts short need not go on */
    bool is_confined;                        /* as os_count_threads found */

    struct os_stopped_thread *threads;
    struct os_stopper *stopper;
};

enum os_stop_result { OS_STOPPED, OS_STOP_REFUSED, OS_STOP_TIMED_OUT };

/* After a failure every thread is running again. */
enum os_stop_result os_world_stop(struct os_world *world);
/* Threads that were stopped while waiting will wait a moment more once they are resumed: long
 * enough for a process to finish its exit. */
void os_world_park(struct os_world *world);
/* Does nothing if the threads are not stopped. */
void os_world_resume(struct os_world *world);

void os_sleep(uint64_t nanoseconds);
