/* The C library's allocation functions. C++'s operators, reallocarray, strdup and the rest call
 * these, so each block is counted once.
 *
 * The four busy ones have two short cuts each: straight to the allocator for a call that is not
 * sampled, and exact recording inline for a thread on the fast path. Each tier is a function of
 * its own, reached by a jump, so that none pays for the registers that the next one saves. */
#include <malloc.h>
#include <stdlib.h>

#include "runtime/hooks/linux/heap/allocators.h"
#include "runtime/os/space.h"
#include "runtime/sources/heap/calls.h"
#include "runtime/sources/heap/clearing.h"
#include "runtime/sources/heap/entry_points.h"
#include "runtime/sources/heap/older_blocks.h"
#include "runtime/sources/heap/record.h"
#include "runtime/sources/heap/sampling.h"
#include "runtime/sources/watch.h"
#include "runtime/unwind/modules.h"

#define AS_ENTRY(name, shape, size, count) \
    static struct entry_point entry_##name = {shape, size, count, false, NULL, 0};
SYSTEM_ENTRY_POINTS(AS_ENTRY)

#define NEXT(name) ((__typeof__(&(name)))entry_##name.next)

static bool have_allocator;
/* What realloc does when it is given no block, which is how some programs allocate everything. */
static void *(*resize_nothing)(size_t size);

static void *realloc_nothing(size_t size) { return NEXT(realloc)(NULL, size); }

static bool is_the_systems(const struct entry_point *entry, const char *name) {
    return entry->next == os_module_function(os_system_library(), name);
}

void watch_malloc(void) {
    if (LOAD_ACQUIRE(have_allocator)) return;
#define FIND(name, shape, size, count) STORE_RELAXED(entry_##name.next, os_next_function(#name));
    SYSTEM_ENTRY_POINTS(FIND)
    bool is_malloc = !os_system_realloc_has_hook() && is_the_systems(&entry_malloc, "malloc") &&
                     is_the_systems(&entry_realloc, "realloc");
    STORE_RELAXED(resize_nothing, is_malloc ? NEXT(malloc) : realloc_nothing);
    STORE_RELEASE(have_allocator, true);
}

ALWAYS_INLINE void *record_any_call(const struct entry_point *entry, uintptr_t a, uintptr_t b,
                                    uintptr_t c, struct frame_state caller) {
    if (UNLIKELY(!LOAD_ACQUIRE(have_allocator))) watch_malloc();
    return (void *)record_call(&(struct call){entry, {a, b, c}, caller});
}

NOINLINE static void *record_slowly(uintptr_t a, uintptr_t b, const struct entry_point *entry) {
    return record_any_call(entry, a, b, 0, ARCH_CALLER());
}

/* The ways in which an allocation can end. Each leaves cairn and returns the block. */

NOINLINE static void *finish_at_site(void *block, size_t size, site_id site) {
    struct thread_context *tc = &this_thread.thread->tc;
    record_allocation(tc, site, block, size);
    guard_leave(tc);
    return block;
}

NOINLINE static void *finish_by_walking(void *block, size_t size, uintptr_t ip, uintptr_t sp,
                                        uintptr_t fp) {
    struct thread_context *tc = &this_thread.thread->tc;
    return finish_at_site(block, size, site_by_walking(tc, ip, sp, fp, size));
}

NOINLINE static void *finish_rise(void *block, struct thread_context *tc) {
    gauge_rise(&heap.gauge, &heap_context(tc)->delta, 0);
    guard_leave(tc);
    return block;
}

NOINLINE static void *finish_by_drawing(void *block, size_t size, struct cached_stack *stack) {
    lifetimes_draw(&this_thread.thread->tc, stack->site, size, stack);
    return finish_at_site(block, size, stack->site);
}

ALWAYS_INLINE void *finish_cached(void *block, size_t size, struct thread_context *tc,
                                  struct cached_stack *stack) {
    if (!blocks_site_fits(stack->site)) __builtin_unreachable(); /* it would not be cached */
    if (UNLIKELY(!--stack->countdown)) return finish_by_drawing(block, size, stack);
    if (UNLIKELY(!blocks_add_quickly((uintptr_t)block,
                                     (struct block){.size = size, .site = stack->site})))
        return finish_at_site(block, size, stack->site);
    remember_last(tc, (uintptr_t)block, stack->site);
    heap_metrics_credit_allocation(&heap.gauge, stack->counters, 1, size);
    if (!gauge_try_rise(&heap.gauge, &heap_context(tc)->delta, size)) return finish_rise(block, tc);
    guard_leave(tc);
    return block;
}

NOINLINE static void *finish_by_searching(void *block, size_t size, uintptr_t ip, uintptr_t sp,
                                          uintptr_t fp, uint32_t hash) {
    struct thread_context *tc = &this_thread.thread->tc;
    struct cached_stack *stack =
        stack_cache_search(&tc->stack_cache, stack_cache_key(ip, stack_cache_tag_of(size)),
                           (struct frame_state){ip, sp, fp}, hash, STACK_CACHE_TRIES - 1);
    return stack ? finish_cached(block, size, tc, stack)
                 : finish_by_walking(block, size, ip, sp, fp);
}

/* Only the first try. It has no loop to carry and calls nothing that returns, so it saves few
 * registers. */
ALWAYS_INLINE void *finish_allocation(void *block, size_t size, struct frame_state caller) {
    struct thread_context *tc = &this_thread.thread->tc;
    uintptr_t key = stack_cache_key(caller.ip, stack_cache_tag_of(size));
    uint32_t hash = stack_cache_first_hash(key, caller.sp);
    struct cached_stack *stack = stack_cache_candidate(&tc->stack_cache, hash);
    if (LIKELY(stack && stack_cache_matches(stack, key, caller, &hash)))
        return finish_cached(block, size, tc, stack);
    return finish_by_searching(block, size, caller.ip, caller.sp, caller.fp, hash);
}

NOINLINE static void *finish_by_clearing(void *block, size_t size, uintptr_t ip, uintptr_t sp,
                                         uintptr_t fp, size_t kept) {
    struct frame_state caller = {ip, sp, fp};
    if (block && !clearing_clear_chunk(block, kept, size) &&
        (kept || !clearing_clear_plain(block, size))) {
        struct thread_context *tc = &this_thread.thread->tc;
        site_id site = site_of_caller(tc, caller, size);
        clearing_clear(&entry_malloc, block, kept, size, clearing_suits_site(tc, site));
        return finish_at_site(block, size, site);
    }
    return finish_allocation(block, size, caller);
}

ALWAYS_INLINE void *finish_uncleared(void *block, size_t size, struct frame_state caller) {
    if (LIKELY(clearing_clear_inline(block, size))) return finish_allocation(block, size, caller);
    return finish_by_clearing(block, size, caller.ip, caller.sp, caller.fp, 0);
}

NOINLINE static void *malloc_exactly(size_t size) {
    guard_enter_fast(ARCH_CALLER_SP());
    void *result = NEXT(malloc)(size);
    return finish_uncleared(result, size, ARCH_CALLER());
}

NOINLINE static void *realloc_nothing_exactly(size_t size) {
    guard_enter_fast(ARCH_CALLER_SP());
    void *result = resize_nothing(size);
    return finish_uncleared(result, size, ARCH_CALLER());
}

/* glibc zeroes the whole chunk. */
NOINLINE static void *calloc_exactly(size_t count, size_t size) {
    guard_enter_fast(ARCH_CALLER_SP());
    void *result = NEXT(calloc)(count, size);
    struct frame_state caller = ARCH_CALLER();
    size *= count;
    if (LIKELY(clearing.chunks_below)) return finish_allocation(result, size, caller);
    return finish_by_clearing(result, size, caller.ip, caller.sp, caller.fp, size);
}

NOINLINE static void *realloc_exactly(void *block, size_t size) {
    struct frame_state caller = ARCH_CALLER();
    struct thread_context *tc = guard_enter_fast(caller.sp);
    site_id site = site_of_caller(tc, caller, size);
    struct block old = take_block((uintptr_t)block);
    size_t kept = smaller(clearing_size_to_keep(&entry_realloc, block, old), size);
    void *result = NEXT(realloc)(block, size);
    if (result && !clearing_clear_chunk(result, kept, size))
        clearing_clear(&entry_realloc, result, kept, size, clearing_suits_site(tc, site));
    record_resize(tc, (uintptr_t)block, old, site, result, size);
    guard_leave(tc);
    return result;
}

#define RETURN_ADDRESS ((uintptr_t)__builtin_return_address(0))

/* The loader's record of a module takes over 1 KiB, so its release always comes this way. */
NOINLINE static void free_any_block(void *block, struct thread_context *tc, uintptr_t caller) {
    record_free(tc, (uintptr_t)block, take_block((uintptr_t)block), ARCH_CALLER());
    guard_leave(tc);
    if (range_holds(heap.loader, caller)) modules_notice_free(block);
    NEXT(free)(block);
}

/* Calls nothing that returns, and so saves no registers. */
ALWAYS_INLINE void free_exactly(void *block) {
    struct thread_context *tc = guard_enter_fast(ARCH_CALLER_SP());
    if (UNLIKELY(!record_usual_free(tc, (uintptr_t)block))) {
        free_any_block(block, tc, RETURN_ADDRESS);
        return;
    }
    guard_leave(tc);
    NEXT(free)(block);
}

/* With `attached`, the calls that sampling skips also keep older blocks apart from new ones. */

ALWAYS_INLINE void *skipped(void *block, bool attached) {
    return attached ? older_rule_out(block) : block;
}

ALWAYS_INLINE bool skips_release(void *block, bool attached) {
    return sampling_skips_release((uintptr_t)block, RETURN_ADDRESS) &&
           (!attached || older_is_ruled_out((uintptr_t)block));
}

ALWAYS_INLINE void *hook_malloc(size_t size, bool attached) {
    if (sampling_skips(size)) return skipped(NEXT(malloc)(size), attached);
    return guard_allows_fast_path() ? malloc_exactly(size) : record_slowly(size, 0, &entry_malloc);
}

ALWAYS_INLINE void *hook_calloc(size_t count, size_t size, bool attached) {
    if (sampling_skips(count * size)) return skipped(NEXT(calloc)(count, size), attached);
    return guard_allows_fast_path() ? calloc_exactly(count, size)
                                    : record_slowly(count, size, &entry_calloc);
}

ALWAYS_INLINE void *hook_realloc(void *block, size_t size, bool attached) {
    if (!block) {
        if (sampling_skips(size)) return skipped(resize_nothing(size), attached);
        if (guard_allows_fast_path()) return realloc_nothing_exactly(size);
    } else if (skips_release(block, attached) && sampling_skips(size)) {
        return skipped(NEXT(realloc)(block, size), attached);
    } else if (guard_allows_fast_path()) {
        return realloc_exactly(block, size);
    }
    return record_slowly((uintptr_t)block, size, &entry_realloc);
}

ALWAYS_INLINE void hook_free(void *block, bool attached) {
    if (skips_release(block, attached))
        NEXT(free)(block);
    else if (!block)
        return;
    else if (guard_allows_fast_path())
        free_exactly(block);
    else
        record_slowly((uintptr_t)block, 0, &entry_free);
}

EXPORTED void *malloc(size_t size) { return hook_malloc(size, false); }
EXPORTED void *calloc(size_t count, size_t size) { return hook_calloc(count, size, false); }
EXPORTED void *realloc(void *block, size_t size) { return hook_realloc(block, size, false); }
EXPORTED void free(void *block) { hook_free(block, false); }

void *attached_malloc(size_t size) { return hook_malloc(size, true); }
void *attached_calloc(size_t count, size_t size) { return hook_calloc(count, size, true); }
void *attached_realloc(void *block, size_t size) { return hook_realloc(block, size, true); }
void attached_free(void *block) { hook_free(block, true); }

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    return record_slowly(alignment, size, &entry_aligned_alloc);
}
EXPORTED void *memalign(size_t alignment, size_t size) {
    return record_slowly(alignment, size, &entry_memalign);
}
EXPORTED void *valloc(size_t size) { return record_slowly(size, 0, &entry_valloc); }
EXPORTED void *pvalloc(size_t size) { return record_slowly(size, 0, &entry_pvalloc); }

EXPORTED int posix_memalign(void **out, size_t alignment, size_t size) {
    return (int)(uintptr_t)record_any_call(&entry_posix_memalign, (uintptr_t)out, alignment, size,
                                           ARCH_CALLER());
}
