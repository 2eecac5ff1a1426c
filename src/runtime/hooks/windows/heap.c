/* The hooks on the heap.
 *
 * Every heap block on Windows comes from RtlAllocateHeap, which HeapAlloc is another name for. That
 * alone covers LocalAlloc, operator new, _strdup and C runtimes that are linked statically. The two
 * system C runtimes are hooked as well, so that their blocks have the size that the program asked
 * for, at the address that it was given. A thread is marked as inside cairn throughout the real
 * call, so each block counts once, at the outermost hook. */
#include "runtime/hooks/windows/hooks.h"
#include "runtime/os/windows/system.h"
#include "runtime/sources/heap/calls.h"
#include "runtime/sources/heap/record.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/watch.h"

/* Between a C runtime's malloc and the HeapAlloc that it makes, with room to spare. */
enum { INNER_CALL_DEPTH = 4096, MAX_ARGUMENTS = 5, NONE = -1 };

struct function {
    enum shape shape;
    int block, size, count; /* which arguments those are */
    bool takes_flags;       /* as its second argument */
    void *real;
};

struct real_call {
    const struct function *function;
    uintptr_t arguments[MAX_ARGUMENTS];
    uintptr_t result;
    struct errnos errnos; /* if an ITT collector might change them */
};

/* A block that is out of the table for the length of a resize, which can fail by an exception. */
static __thread struct resize {
    uintptr_t address;
    struct block block;
} resizing;

static void on_abandoned_call(void) {
    if (resizing.address) record_block_again(resizing.address, resizing.block);
    resizing.address = 0;
    if (!(this_thread.guard_word & GUARD_OWN_CALLS)) this_thread.guard_word = GUARD_IDLE;
}

ALWAYS_INLINE uintptr_t call_real(const struct function *function, const uintptr_t *arguments) {
    return arch_call_watched(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4],
                             function->real);
}

/* _aligned_offset_malloc may give any address. The table takes multiples of 8, and the block's
 * header fills the bytes before it. */
ALWAYS_INLINE uintptr_t as_recorded(uintptr_t address) { return address & ~(uintptr_t)7; }

ALWAYS_INLINE uintptr_t block_of(const struct function *function, const uintptr_t *arguments) {
    return function->block == NONE ? 0 : as_recorded(arguments[function->block]);
}

ALWAYS_INLINE uint64_t size_of(const struct function *function, const uintptr_t *arguments) {
    uint64_t size = function->size == NONE ? 0 : arguments[function->size];
    return function->count != NONE &&
                   __builtin_mul_overflow(size, arguments[function->count], &size)
               ? UINT64_MAX
               : size;
}

/* What record_call takes for the allocator. It comes here from outside cairn if the call is not
 * sampled, and the inner call must get no second chance. */
static uintptr_t perform(uintptr_t block, uintptr_t size, struct real_call *call) {
    (void)block, (void)size;
    uintptr_t guard_word = this_thread.guard_word;
    if (!guard_is_inside(guard_word)) this_thread.guard_word = ARCH_CALLER_SP();
    errnos_put_back(&call->errnos);
    call->result = call_real(call->function, call->arguments);
    errnos_read(&call->errnos);
    this_thread.guard_word = guard_word;
    return as_recorded(call->result);
}

static void save_errnos(struct errnos *errnos) {
    uintptr_t guard_word = this_thread.guard_word;
    if (guard_is_inside(guard_word)) return;
    this_thread.guard_word = ARCH_CALLER_SP() | GUARD_OWN_CALLS;
    errnos_find(errnos);
    this_thread.guard_word = guard_word;
}

NOINLINE static uintptr_t record_any_call(struct real_call *call, struct frame_state caller) {
    const struct function *function = call->function;
    struct entry_point entry = {.shape = function->shape,
                                .size_argument = 1,
                                .count_argument = NONE,
                                .is_system = true,
                                .next = (void *)perform};
    if (entry.shape == ALLOCATES && function->takes_flags && call->arguments[1] & HEAP_ZERO_MEMORY)
        entry.shape = ZEROES;
    if (heap.calls_are_observed) save_errnos(&call->errnos);
    uintptr_t address = block_of(function, call->arguments);
    bool resizes = entry.shape == RESIZES && address && block_is_recorded(address);
    if (resizes) {
        resizing = (struct resize){address, take_block_quietly(address)};
        record_block_again(address, resizing.block);
    }
    record_call(&(struct call){
        &entry, {address, size_of(function, call->arguments), (uintptr_t)call}, caller});
    if (resizes) resizing.address = 0;
    errnos_put_back(&call->errnos);
    return call->result;
}

ALWAYS_INLINE uintptr_t record_exactly(const struct function *function, const uintptr_t *arguments,
                                       struct frame_state caller) {
    struct thread_context *tc = guard_enter_fast(caller.sp);
    uintptr_t address = block_of(function, arguments);
    uint64_t size = size_of(function, arguments);
    if (function->shape == RELEASES && address && !record_usual_free(tc, address))
        record_free(tc, address, take_block(address), caller);
    struct block old =
        function->shape == RESIZES && address ? take_block(address) : (struct block){0};
    if (old.site) resizing = (struct resize){address, old};
    uintptr_t result = call_real(function, arguments);
    if (old.site) resizing.address = 0;
    if (old.site)
        record_resize(tc, address, old, site_of_caller(tc, caller, size),
                      (void *)as_recorded(result), size);
    else if (function->shape != RELEASES && result)
        record_allocation(tc, site_of_caller(tc, caller, size), (void *)as_recorded(result), size);
    guard_leave(tc);
    return result;
}

ALWAYS_INLINE bool is_inner_call(uintptr_t sp) {
    return guard_is_inside(this_thread.guard_word) &&
           this_thread.guard_word - sp < INNER_CALL_DEPTH;
}

/* The busy functions are recorded inline. Each has at most four arguments, all in registers. */
#define DEFINE_BUSY_HOOK(hook, takes_flags, name, shape, block, size, count)                      \
    static struct function hook##_function = {shape, block, size, count, takes_flags, NULL};      \
    NOINLINE static uintptr_t hook##_outermost(uintptr_t a, uintptr_t b, uintptr_t c,             \
                                               uintptr_t d) {                                     \
        if (!guard_allows_fast_path())                                                            \
            return record_any_call(                                                               \
                &(struct real_call){.function = &hook##_function, .arguments = {a, b, c, d}},     \
                ARCH_CALLER());                                                                   \
        const struct function known = {shape, block,       size,                                  \
                                       count, takes_flags, hook##_function.real};                 \
        return record_exactly(&known, (const uintptr_t[]){a, b, c, d, 0}, ARCH_CALLER());         \
    }                                                                                             \
    static uintptr_t hook(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d) {                   \
        __typeof__(&(hook)) real = hook##_function.real;                                          \
        return is_inner_call(ARCH_CALLER_SP()) ? real(a, b, c, d) : hook##_outermost(a, b, c, d); \
    }

/* Reading a fifth argument that was not passed is harmless: the word is on the caller's stack. */
#define DEFINE_RARE_HOOK(hook, takes_flags, name, shape, block, size, count)                 \
    static struct function hook##_function = {shape, block, size, count, takes_flags, NULL}; \
    static uintptr_t hook(uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e) { \
        return record_any_call(                                                              \
            &(struct real_call){.function = &hook##_function, .arguments = {a, b, c, d, e}}, \
            ARCH_CALLER());                                                                  \
    }

typedef int new_handler(size_t size);

struct new_handling {
    new_handler *(*set)(new_handler *), *(*query)(void);
    new_handler *stand_in, *programs;
};

/* After _set_new_mode(1), malloc itself calls the handler, whose own calls are the program's. */
static int run_new_handler(const struct new_handling *handling, size_t size) {
    uintptr_t guard_word = this_thread.guard_word;
    if (!guard_is_inside(guard_word)) return handling->programs(size);
    struct resize outer = resizing;
    if (outer.address) record_block_again(outer.address, outer.block);
    resizing.address = 0;
    this_thread.guard_word = GUARD_IDLE;
    int result = handling->programs(size);
    this_thread.guard_word = guard_word;
    if (outer.address) take_block_quietly(outer.address);
    resizing = outer;
    return result;
}

static new_handler *query_new_handler(const struct new_handling *handling) {
    new_handler *current = handling->query();
    return current == handling->stand_in ? handling->programs : current;
}

static new_handler *set_new_handler(struct new_handling *handling, new_handler *handler) {
    new_handler *programs = handling->programs;
    if (handler) handling->programs = handler;
    new_handler *previous = handling->set(handler ? handling->stand_in : NULL);
    return previous == handling->stand_in ? programs : previous;
}

#define AS_REBINDING(hook, takes_flags, name, ...) {#name, (void *)(hook), &hook##_function.real},

// clang-format off
/* X(hook, takes_flags, name, shape, block argument, size argument, count argument) */
#define SYSTEM_FUNCTIONS(X) \
    X(heap_alloc, true, RtlAllocateHeap, ALLOCATES, NONE, 2, NONE) \
    X(heap_realloc, true, RtlReAllocateHeap, RESIZES, 2, 3, NONE) \
    X(heap_free, true, RtlFreeHeap, RELEASES, 2, NONE, NONE)

#define OF(X, crt, name, ...) X(crt##_##name, false, name, __VA_ARGS__)
#define BUSY_FUNCTIONS(X, crt) \
    OF(X, crt, malloc, ALLOCATES, NONE, 0, NONE) \
    OF(X, crt, calloc, ZEROES, NONE, 1, 0) \
    OF(X, crt, realloc, RESIZES, 0, 1, NONE) \
    OF(X, crt, free, RELEASES, 0, NONE, NONE)
#define RARE_FUNCTIONS(X, crt) \
    OF(X, crt, _recalloc, RESIZES, 0, 2, 1) \
    OF(X, crt, _expand, RESIZES, 0, 1, NONE) \
    OF(X, crt, _aligned_malloc, ALLOCATES, NONE, 0, NONE) \
    OF(X, crt, _aligned_offset_malloc, ALLOCATES, NONE, 0, NONE) \
    OF(X, crt, _aligned_realloc, RESIZES, 0, 1, NONE) \
    OF(X, crt, _aligned_offset_realloc, RESIZES, 0, 1, NONE) \
    OF(X, crt, _aligned_recalloc, RESIZES, 0, 2, 1) \
    OF(X, crt, _aligned_offset_recalloc, RESIZES, 0, 2, 1) \
    OF(X, crt, _aligned_free, RELEASES, 0, NONE, NONE)

#define DEFINE_C_RUNTIME(crt, set_name, query_name) \
    static int crt##_run_handler(size_t size); \
    static struct new_handling crt##_handling = {.stand_in = crt##_run_handler}; \
    static int crt##_run_handler(size_t size) { return run_new_handler(&crt##_handling, size); } \
    static new_handler *crt##_query(void) { return query_new_handler(&crt##_handling); } \
    static new_handler *crt##_set(new_handler *handler) { \
        return set_new_handler(&crt##_handling, handler); \
    } \
    BUSY_FUNCTIONS(DEFINE_BUSY_HOOK, crt) \
    RARE_FUNCTIONS(DEFINE_RARE_HOOK, crt) \
    static const struct os_rebinding crt##_rebindings[] = { \
        {query_name, (void *)crt##_query, (void **)&crt##_handling.query}, \
        {set_name, (void *)crt##_set, (void **)&crt##_handling.set}, \
        BUSY_FUNCTIONS(AS_REBINDING, crt) RARE_FUNCTIONS(AS_REBINDING, crt)}; \
    static struct hooked_library crt = HOOKED_LIBRARY(L"" #crt ".dll", crt##_rebindings)
// clang-format on

DEFINE_C_RUNTIME(msvcrt, "?_set_new_handler@@YAP6AH_K@ZP6AH0@Z@Z",
                 "?_query_new_handler@@YAP6AH_K@ZXZ");
DEFINE_C_RUNTIME(ucrtbase, "_set_new_handler", "_query_new_handler");
SYSTEM_FUNCTIONS(DEFINE_BUSY_HOOK)

static HANDLE (*real_destroy)(HANDLE);

static uintptr_t release_nothing(void) { return 0; }

/* The table does not say which heap a block is on, but the heap does. */
static HANDLE heap_destroy(HANDLE handle) {
    static const struct entry_point entry = {.shape = RELEASES,
                                             .size_argument = NONE,
                                             .count_argument = NONE,
                                             .is_system = true,
                                             .next = (void *)release_nothing};
    struct frame_state caller = ARCH_CALLER();
    if (handle && handle != GetProcessHeap()) {
        KEEP_LAST_ERROR;
        for (PROCESS_HEAP_ENTRY block = {0}; HeapWalk(handle, &block);)
            if (block.wFlags & PROCESS_HEAP_ENTRY_BUSY &&
                block_is_recorded((uintptr_t)block.lpData))
                record_call(&(struct call){&entry, {(uintptr_t)block.lpData}, caller});
    }
    struct thread_context *tc = guard_enter(caller.sp); /* so that no leak scan walks it now */
    HANDLE failure = real_destroy(handle);
    if (tc) guard_leave(tc);
    return failure;
}

static BOOLEAN heap_lock(HANDLE held) {
    FETCH_ADD(heap_locks.held, 1);
    return heap_locks.lock(held);
}

static BOOLEAN heap_unlock(HANDLE held) {
    BOOLEAN result = heap_locks.unlock(held);
    FETCH_ADD(heap_locks.held, -1);
    return result;
}

void watch_malloc(void) {
    static const struct os_rebinding rebindings[] = {
        {"RtlDestroyHeap", (void *)heap_destroy, (void **)&real_destroy},
        {"RtlLockHeap", (void *)heap_lock, (void **)&heap_locks.lock},
        {"RtlUnlockHeap", (void *)heap_unlock, (void **)&heap_locks.unlock},
        SYSTEM_FUNCTIONS(AS_REBINDING)};
    static struct hooked_library ntdll = HOOKED_LIBRARY(L"ntdll.dll", rebindings);
    arch_on_abandoned_call = on_abandoned_call;
    rebind_library(&ntdll);
}

/* The C runtimes are what lies above the system's allocator. */
void watch_allocator_extras(bool program_has_malloc) {
    (void)program_has_malloc;
    rebind_library(&msvcrt);
    rebind_library(&ucrtbase);
}

/* Export tables lead every later module to the hooks, so a load needs no preparation. */
void watch_libc_allocator(void) {}
