/* heap.h: MEMLEAK, the source that counts the malloc heap, and what other sources can ask of it.
 *
 * A hook makes the real call, finds the caller's site (its call path and size class), adds to that
 * site's counters, and records the block in the side table, so that its free finds the same site.
 * This folder uses no other source. They observe it, or are listed among its analyses. */
#pragma once
#include "runtime/core/threads.h"
#include "runtime/os/modules.h"
#include "runtime/sources/heap/blocks.h"
#include "runtime/sources/heap/heap_metrics.h"
#include "runtime/sources/heap/lifetimes/clock.h"

extern INTERNAL const struct cairn_source heap_source;

struct heap_event {
    enum { HEAP_ALLOCATE, HEAP_RESIZE, HEAP_RELEASE } kind;
    bool is_zeroed;
    void *block; /* the one being resized or released */
    uint64_t size;
    void *result; /* afterwards */
    const struct frame_state *caller;
};

/* Callbacks run inside cairn, on the program's thread and stack. Any may be NULL. */
struct heap_observer {
    /* Around every call to the real allocator, which then never takes a fast path. */
    void (*before)(const struct heap_event *event);
    void (*after)(const struct heap_event *event);
    /* For recorded blocks of ENTRY_LONG bytes and up: once allocated, and before being released or
     * resized. A resize that fails adds the block again. The site may be inherited. A block whose
     * free went unseen is never removed, and a later one may overlap it. */
    void (*large_added)(uintptr_t address, struct block block);
    void (*large_removed)(uintptr_t address, struct block block);
    struct heap_observer *next;
};

/* From a source's process_start. It lasts into forked children; adding it again does nothing. */
void heap_observe(struct heap_observer *observer);
/* Another thread may still be in one of its callbacks afterwards. */
void heap_stop_observing(struct heap_observer *observer);

/* Something that is built on the heap's records, and so starts and ends with MEMLEAK instead of
 * having an event of its own. The callbacks run only if the heap is recorded, and may be NULL. */
struct heap_analysis {
    void (*declare)(void);      /* its metrics, straight after the heap's */
    void (*start)(bool forked); /* once sampling is decided, before the first block is recorded */
    void (*end)(void);          /* at exit */
};
/* Listed with the built-in sources, in the order in which they are called. Ends with NULL. */
extern INTERNAL const struct heap_analysis *const heap_analyses[];

/* Whether the table has held every live block, so that pointers can be followed through it. */
bool heap_sees_every_block(void);
/* Whether one reason that it has not is an allocator whose calls reach no hook. */
bool heap_has_unseen_allocator(void);

/* The rest is the state that the hooks, the analyses and the named heaps share with this folder. */

enum { MAX_POOLS = 128 };

struct heap {
    struct gauge gauge;
    cairn_group group; /* 0 unless it is recording */
    cairn_group sample_group;
    struct address_range loader;
    /* The module that supplies malloc. Its calls to its own entry points are not the program's. */
    struct address_range allocator;
    bool allocator_is_system;
    bool has_chunks; /* it is, and os_system_heap_has_chunks */
    bool calls_are_observed;
    struct heap_observer *observers;
    /* The warning that malloc is hidden from cairn, until some call shows that it is passed on. */
    struct note_record *hidden_warning;
};
extern INTERNAL struct heap heap;

#define TELL_OBSERVERS(callback, ...)                                     \
    for (const struct heap_observer *observer = heap.observers; observer; \
         observer = observer->next)                                       \
        if (observer->callback) observer->callback(__VA_ARGS__)

struct __attribute__((may_alias)) heap_context {
    struct thread_delta delta;
    struct last_block last;
};

struct __attribute__((may_alias)) heap_context_rest {
    uint64_t countdown_after_last;    /* when sampling: it moves if the thread allocates again */
    struct last_block *last_in_pools; /* one for each named heap, or NULL */
    struct allocation_clock clock;
};

ALWAYS_INLINE struct heap_context *heap_context(struct thread_context *tc) {
    return (struct heap_context *)tc->inline_source;
}

ALWAYS_INLINE struct heap_context_rest *heap_context_rest(struct thread_context *tc) {
    return (struct heap_context_rest *)tc->inline_source_rest;
}

ALWAYS_INLINE struct allocation_clock *heap_clock(struct thread_context *tc) {
    return &heap_context_rest(tc)->clock;
}

/* A call has reached cairn's malloc. */
void heap_malloc_is_visible(void);
