/* collector.h: what the files of the ITT collector share. Each has a table of the functions that
 * it offers the program; those run outside cairn, on any thread. */
#pragma once
#include "runtime/sources/annotations/pools.h"
#include "runtime/sources/annotations/spans.h"
#include "runtime/sources/itt/protocol.h"

struct itt_function {
    const char *name; /* without __itt_; NULL ends a table */
    cairn_function function;
};
#define ITT_FUNCTION(name) \
    { #name, (cairn_function)(name) }
#define ITT_ALIAS(name, function) \
    { #name, (cairn_function)(function) }

extern INTERNAL const struct itt_function itt_heap_functions[], itt_task_functions[],
    itt_counter_functions[];

enum { ITT_MAX_OPEN_CALLS = 8 };

/* An allocator's call that has begun and not ended. */
struct itt_heap_call {
    const void *function;
    enum { CALL_ALLOCATE, CALL_FREE, CALL_REALLOCATE } kind;
    uintptr_t sp, address;
    struct pool *pool;
    struct pool_block held; /* the block being resized */
    uintptr_t inner;        /* the last block that a call inside it gave */
};

struct itt_task {
    struct span span;
    bool has_frame;
};

struct itt_thread {
    bool is_ignored;
    uint32_t call_count;
    struct itt_heap_call calls[ITT_MAX_OPEN_CALLS];
    uint64_t task_depth; /* may be past the tasks that are kept */
    struct itt_task tasks[MAX_LOGICAL_FRAMES];
};

/* A call of the program's that is being recorded. */
struct itt_call {
    struct thread_context *tc; /* NULL if it is not */
    struct itt_thread *thread;
    struct frame_state caller;
};

struct itt_call itt_enter(struct frame_state caller);

/* Runs the statement after it inside cairn, if anything can be recorded. Do not jump out of it. */
/* NOLINTBEGIN(bugprone-macro-parentheses): `call` is a name that the loop declares */
#define ITT_RECORD(call)                                           \
    for (struct itt_call call = itt_enter(ARCH_CALLER()); call.tc; \
         guard_leave(call.tc), call.tc = NULL)
/* NOLINTEND(bugprone-macro-parentheses) */

/* NULL for no domain. */
struct name *itt_domain_name(const struct itt_domain *domain);
struct name *itt_string_name(const struct itt_string *string);
struct itt_domain *itt_domain_create(const char *text);

/* At a thread's end: counts what it began and did not end. */
void itt_abandon_heap_calls(const struct itt_call *call);
void itt_abandon_tasks(const struct itt_call *call);
