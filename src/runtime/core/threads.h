/* threads.h: what the runtime keeps for each thread.
 *
 * A thread records an event in a thread context (`tc`), which holds all that is written
 * meanwhile: its site counters, its unwinder and its stack cache. A context has one writer, so
 * it needs no lock. A signal handler can interrupt that writer at any instruction, and so gets a
 * second one, the signal context. A dead thread's state is never freed; it goes to a new thread.
 *
 * Ordering: the list of threads only grows, under the lock, and its head is stored with release,
 * so any thread may walk it. `this_thread.thread` is set after a signal fence, when its state is
 * whole. */
#pragma once
#include "runtime/core/registry.h"
#include "runtime/profile/sites.h"
#include "runtime/unwind/stack_cache.h"

enum { MAX_LOGICAL_FRAMES = 256 };

struct thread_context {
    uintptr_t guard_on_leaving; /* what guard_leave stores in the guard word */
    uint64_t inline_source[5];  /* belongs to the source whose fast path is inlined */
    struct site_table site_table;
    uintptr_t epoch; /* in which the caches were filled */
    struct walker walker;
    struct stack_cache stack_cache;
    uint64_t inline_source_rest[133]; /* what does not fit on the first line */
    int saved_errno;                  /* by cairn_enter, if `holds_errno` */
    bool holds_errno;
    struct thread_context *deeper; /* the signal context for a handler that interrupts this one */
};

/* A frame that a source has pushed, which stands for no machine code. */
struct logical_frame {
    uintptr_t anchor;
    cairn_context origin; /* if it has no anchor: the path that pushed it */
    cairn_frame frame;
};

struct thread {
    struct thread_context tc;
    struct thread_context *signal_context;
    struct thread_record *record;
    uint32_t record_id;
    uint32_t id; /* 0 until it runs */
    uintptr_t handle;
    bool has_ended, is_spare;
    bool is_locking; /* at a lock that its signal handlers must not wait for */
    struct logical_frame *logical_frames;
    uint32_t logical_depth;

    /* From the thread that creates it. */
    void *(*routine)(void *);
    void *argument;
    cairn_context creator;
    uint64_t random_stream; /* 0 if none was given */

    void *source_data[MAX_SOURCES];
    void *scratch;
    size_t scratch_size;
    struct thread *next, *next_spare;
};

void threads_start(void);

/* State for a thread that is about to be created; NULL if there is no memory. */
struct thread *thread_reserve(void);
/* From a hook that is about to create one, outside cairn: tells the sources, and reserves state
 * that carries the routine, its argument and the caller's path. NULL if the thread is to be left
 * alone. */
struct thread *thread_prepare(const struct frame_state *caller, void *(*routine)(void *),
                              void *argument);
/* If it was not created after all. */
void thread_release(struct thread *thread);
/* Makes the state the calling thread's, and tells the sources. The thread must be inside cairn. */
void thread_begin(struct thread *thread);
/* Every thread's state, alive or not, through `next`. */
struct thread *threads_first(void);

struct thread_context *thread_signal_context(struct thread *thread);
/* Memory that lasts until the thread's next call; NULL if there is none. */
void *thread_scratch(struct thread *thread, size_t size);
/* Drops all that the thread context remembers of code and stacks. */
void thread_context_forget(struct thread_context *tc);
