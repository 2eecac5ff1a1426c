/* heaps.c: ITT's heap events become named heaps.
 *
 * A call that lacks its other half is counted, and recorded as far as it says what happened. Calls
 * may nest, as when a pool's realloc uses its own alloc and free: a block then counts once. */
#include <string.h>

#include "runtime/base/counters.h"
#include "runtime/sources/itt/collector.h"

/* Routines that share blocks share a heap, and nothing else tells them apart, so a handle is the
 * heap's name. */
static void *heap_function_create(const char *name, const char *domain) {
    if (domain && *domain) return name_of(domain);
    counter_add(COUNTER_NAMES_ALTERED, name && *name);
    return name_of(name);
}

static void forget_call(const struct itt_call *call, struct itt_heap_call *open) {
    struct itt_thread *thread = call->thread;
    thread->call_count--;
    memmove(open, open + 1, (size_t)(thread->calls + thread->call_count - open) * sizeof *open);
}

static void abandon(const struct itt_call *call, struct itt_heap_call *open) {
    counter_add(COUNTER_ITT_UNPAIRED, 1);
    if (open->pool) pool_put_back(call->tc, open->pool, open->held);
    forget_call(call, open);
}

void itt_abandon_heap_calls(const struct itt_call *call) {
    while (call->thread->call_count) abandon(call, call->thread->calls);
}

/* The innermost of this kind on this heap, or NULL. */
static struct itt_heap_call *find_open(const struct itt_call *call, const void *function,
                                       unsigned kind) {
    for (uint32_t i = call->thread->call_count; i--;) {
        struct itt_heap_call *open = &call->thread->calls[i];
        if (open->function == function && open->kind == kind) return open;
    }
    return NULL;
}

static struct pool *pool_for(void *function) {
    return pool_of(function ? function : name_of(NULL));
}

static struct itt_heap_call *begin(const struct itt_call *call, void *function, unsigned kind) {
    struct itt_thread *thread = call->thread;
    struct itt_heap_call *same = find_open(call, function, kind);
    if (same && same->sp == call->caller.sp) abandon(call, same);
    if (thread->call_count == ITT_MAX_OPEN_CALLS) abandon(call, thread->calls);
    struct itt_heap_call *open = &thread->calls[thread->call_count];
    *open = (struct itt_heap_call){function, kind, call->caller.sp, .pool = pool_for(function)};
    thread->call_count++;
    return open;
}

/* Returns the call that ends, whose `sp` is 0 if it never began. */
static struct itt_heap_call end(const struct itt_call *call, void *function, unsigned kind) {
    struct itt_heap_call *open = find_open(call, function, kind);
    if (!open) {
        counter_add(COUNTER_ITT_UNPAIRED, 1);
        return (struct itt_heap_call){.pool = pool_for(function)};
    }
    struct itt_heap_call ended = *open;
    forget_call(call, open);
    return ended;
}

/* An outer call that is releasing the same block, or NULL. */
static struct itt_heap_call *find_outer(const struct itt_call *call, const struct pool *pool,
                                        uintptr_t address) {
    for (uint32_t i = 0; address && i < call->thread->call_count; i++) {
        struct itt_heap_call *open = &call->thread->calls[i];
        if (open->pool == pool && open->address == address &&
            (open->held.site || open->sp > call->caller.sp))
            return open;
    }
    return NULL;
}

/* The block that a call is about to release, from the heap or from the outer call that has it. */
static void take_block(const struct itt_call *call, struct itt_heap_call *open, uintptr_t address) {
    if (!open->pool) return;
    struct itt_heap_call *outer = find_outer(call, open->pool, address);
    if (outer && outer->held.site) {
        open->held = outer->held;
        outer->held.site = 0;
    } else {
        open->held = pool_take(open->pool, address, outer || call->thread->is_ignored);
    }
    open->address = address;
}

/* In place of the block that the call holds, if any. */
static void give_block(const struct itt_call *call, const struct itt_heap_call *ended,
                       void *const *result, size_t size) {
    uintptr_t address = result ? (uintptr_t)*result : 0;
    if (!ended->pool) return;
    if (call->thread->is_ignored) address = 0;
    pool_resized(call->tc, ended->pool, ended->held, address != ended->inner ? address : 0, size,
                 &call->caller);
    for (uint32_t i = 0; address && i < call->thread->call_count; i++)
        if (call->thread->calls[i].pool == ended->pool) call->thread->calls[i].inner = address;
}

static void heap_allocate_begin(void *function, size_t size, int is_zeroed) {
    (void)size, (void)is_zeroed;
    ITT_RECORD(call) begin(&call, function, CALL_ALLOCATE);
}

static void heap_allocate_end(void *function, void **block, size_t size, int is_zeroed) {
    (void)is_zeroed;
    ITT_RECORD(call) {
        struct itt_heap_call ended = end(&call, function, CALL_ALLOCATE);
        give_block(&call, &ended, block, size);
    }
}

/* Counted now, as by the end another thread may have been given the address. */
static void heap_free_begin(void *function, void *block) {
    ITT_RECORD(call) {
        struct itt_heap_call *open = begin(&call, function, CALL_FREE);
        take_block(&call, open, (uintptr_t)block);
        if (open->pool) pool_count_free(call.tc, open->pool, open->held);
        open->held.site = 0;
        for (uint32_t i = 0; i < call.thread->call_count; i++)
            if (call.thread->calls[i].inner == (uintptr_t)block) call.thread->calls[i].inner = 0;
    }
}

static void heap_free_end(void *function, void *block) {
    (void)block;
    ITT_RECORD(call) end(&call, function, CALL_FREE);
}

static void heap_reallocate_begin(void *function, void *block, size_t size, int is_zeroed) {
    (void)size, (void)is_zeroed;
    ITT_RECORD(call) take_block(&call, begin(&call, function, CALL_REALLOCATE), (uintptr_t)block);
}

static void heap_reallocate_end(void *function, void *block, void **result, size_t size,
                                int is_zeroed) {
    (void)is_zeroed;
    ITT_RECORD(call) {
        struct itt_heap_call ended = end(&call, function, CALL_REALLOCATE);
        if (!ended.pool) continue;
        if (!ended.sp) take_block(&call, &ended, (uintptr_t)block);
        if (size && !(result && *result))
            pool_put_back(call.tc, ended.pool, ended.held);
        else
            give_block(&call, &ended, result, size);
    }
}

/* Markers, which --from and --to can name. */
static void heap_record_memory_growth_begin(void) {
    ITT_RECORD(call) spans_mark(name_of("growth begin"), NULL);
}

static void heap_record_memory_growth_end(void) {
    ITT_RECORD(call) spans_mark(name_of("growth end"), NULL);
}

const struct itt_function itt_heap_functions[] = {
    ITT_FUNCTION(heap_function_create),
    ITT_FUNCTION(heap_allocate_begin),
    ITT_FUNCTION(heap_allocate_end),
    ITT_FUNCTION(heap_free_begin),
    ITT_FUNCTION(heap_free_end),
    ITT_FUNCTION(heap_reallocate_begin),
    ITT_FUNCTION(heap_reallocate_end),
    ITT_FUNCTION(heap_record_memory_growth_begin),
    ITT_FUNCTION(heap_record_memory_growth_end),
    {0},
};
