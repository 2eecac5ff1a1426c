/* record.h: the bookkeeping for one block, with its usual case inline.
 * Context: inside cairn, on the given thread context. */
#pragma once
#include "runtime/core/guard.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/heap_metrics.h"
#include "runtime/sources/heap/lifetimes/lifetimes.h"

site_id site_by_walking(struct thread_context *tc, uintptr_t ip, uintptr_t sp, uintptr_t fp,
                        uint64_t size);

/* These also serve for sampled blocks, which the inline ones below do not. */
bool block_is_recorded(uintptr_t address);
void record_any_allocation(struct thread_context *tc, site_id site, uintptr_t address,
                           uint64_t size);
/* An older block of an attached process has a size, but no site. */
struct block take_any_block(uintptr_t address);
/* Tells no observer, and needs no thread context. */
struct block take_block_quietly(uintptr_t address);
void record_any_free(struct thread_context *tc, uintptr_t address, struct block block);
/* The block that was taken from `old_address` has become the new one. An `address` of 0 is a call
 * that failed, or with a size of 0 freed the block. */
void record_any_resize(struct thread_context *tc, uintptr_t old_address, struct block old,
                       site_id site, uintptr_t address, uint64_t size);
/* The allocator refused `size` bytes. It is counted if cairn's own memory may be the reason. */
void record_failure(uint64_t size);
/* After a resize that failed. */
void record_block_again(uintptr_t address, struct block block);

/* Quicker than the size class, which it determines. */
ALWAYS_INLINE uint32_t stack_cache_tag_of(uint64_t size) { return arch_order_code((size - 1) | 7); }

/* 0 if there is no room. It also draws whether the block is to be timed. */
ALWAYS_INLINE site_id site_of_caller(struct thread_context *tc, struct frame_state caller,
                                     uint64_t size) {
    struct cached_stack *stack =
        stack_cache_find(&tc->stack_cache, caller, stack_cache_tag_of(size));
    if (UNLIKELY(!stack)) return site_by_walking(tc, caller.ip, caller.sp, caller.fp, size);
    if (UNLIKELY(!--stack->countdown)) lifetimes_draw(tc, stack->site, size, stack);
    return stack->site;
}

ALWAYS_INLINE void remember_last(struct thread_context *tc, uintptr_t address, site_id site) {
    heap_context(tc)->last.address = address;
    heap_context(tc)->last.site = site;
    clock_tick(heap_clock(tc), address, site);
}

ALWAYS_INLINE void count_allocation(struct thread_context *tc, site_id site, uintptr_t address,
                                    uint64_t count, uint64_t size) {
    remember_last(tc, address, site);
    heap_metrics_allocate(&heap.gauge, &heap_context(tc)->delta,
                          site_counters_own(&tc->site_table, site), count, size);
}

/* A block of NULL is a call that failed. */
ALWAYS_INLINE void record_allocation(struct thread_context *tc, site_id site, void *block,
                                     uint64_t size) {
    uintptr_t address = (uintptr_t)block;
    if (LIKELY(!(this_thread.ignore_depth | heap_clock(tc)->drawn) &&
               blocks_add_quickly(address, (struct block){.size = size, .site = site})))
        count_allocation(tc, site, address, 1, size);
    else
        record_any_allocation(tc, site, address, size);
}

/* Before the real call, which lets another thread be given the address. */
ALWAYS_INLINE struct block take_block(uintptr_t address) {
    uint32_t *entry;
    struct block block;
    if (UNLIKELY(!blocks_usual_entry(address, &entry) || !blocks_decode_quickly(*entry, &block)))
        return take_any_block(address);
    *entry = 0;
    return block;
}

ALWAYS_INLINE void record_free(struct thread_context *tc, uintptr_t address, struct block block,
                               struct frame_state caller) {
    if (UNLIKELY(block.is_timed)) block = lifetimes_free(tc, block, &caller);
    struct site_counters *counters = site_counters_find(&tc->site_table, block.site);
    struct heap_context *own = heap_context(tc);
    if (LIKELY(counters))
        heap_metrics_free(&heap.gauge, &own->delta, counters, 1, block.size,
                          last_block_is(&own->last, address, block.site));
    else
        record_any_free(tc, address, block);
}

/* After the real call, whatever came of it. */
ALWAYS_INLINE void record_resize(struct thread_context *tc, uintptr_t old_address, struct block old,
                                 site_id site, void *block, uint64_t size) {
    uintptr_t address = (uintptr_t)block;
    struct site_counters *counters = site_counters_find(&tc->site_table, old.site);
    if (UNLIKELY(!counters || old.is_timed || heap_clock(tc)->drawn ||
                 !blocks_add_quickly(address, (struct block){.size = size, .site = site}))) {
        record_any_resize(tc, old_address, old, site, address, size);
        return;
    }
    struct heap_context *own = heap_context(tc);
    bool is_temporary = last_block_is(&own->last, old_address, old.site);
    remember_last(tc, address, site);
    heap_metrics_resize(&heap.gauge, &own->delta, (struct heap_change){counters, 1, old.size},
                        (struct heap_change){site_counters_own(&tc->site_table, site), 1, size},
                        is_temporary);
}

/* take_block and record_free in one, or false and nothing done if that would take a call. */
ALWAYS_INLINE bool record_usual_free(struct thread_context *tc, uintptr_t address) {
    uint32_t *entry;
    struct block block;
    if (UNLIKELY(!blocks_usual_entry(address, &entry) || !blocks_decode_quickly(*entry, &block)))
        return false;
    struct site_counters *counters = site_counters_find(&tc->site_table, block.site);
    struct heap_context *own = heap_context(tc);
    if (UNLIKELY(!counters || !gauge_try_fall(&own->delta, block.size))) return false;
    *entry = 0;
    heap_metrics_credit_free(&heap.gauge, counters, 1, block.size,
                             last_block_is(&own->last, address, block.site));
    return true;
}
