/* record.h: the bookkeeping for one block, with its usual case inline.
 * Context: inside cairn, on the given lane. */
#pragma once
#include "runtime/core/guard.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/heap_metrics.h"

site_id site_by_walking(struct lane *lane, uintptr_t ip, uintptr_t sp, uintptr_t fp, uint64_t size);

/* These also serve for sampled blocks, which the inline ones below do not. */
bool block_is_recorded(uintptr_t address);
void record_any_allocation(struct lane *lane, site_id site, uintptr_t address, uint64_t size);
/* An older block of an attached process has a size, but no site. */
struct block take_any_block(uintptr_t address);
/* Tells no observer, and needs no lane. */
struct block take_block_quietly(uintptr_t address);
void record_any_free(struct lane *lane, uintptr_t address, struct block block);
/* The block that was taken from `old_address` has become the new one. An `address` of 0 is a call
 * that failed, or with a size of 0 freed the block. */
void record_any_resize(struct lane *lane, uintptr_t old_address, struct block old, site_id site,
                       uintptr_t address, uint64_t size);
/* The allocator refused `size` bytes. It is counted if cairn's own memory may be the reason. */
void record_failure(uint64_t size);
/* After a resize that failed. */
void record_block_again(uintptr_t address, struct block block);

/* Quicker than the size class, which it determines. */
ALWAYS_INLINE uint32_t recall_tag_of(uint64_t size) { return arch_order_code((size - 1) | 7); }

/* 0 if there is no room. */
ALWAYS_INLINE site_id site_of_caller(struct lane *lane, struct frame_state caller, uint64_t size) {
    const struct recalled_stack *stack = recall_find(&lane->recall, caller, recall_tag_of(size));
    return LIKELY(stack) ? stack->site
                         : site_by_walking(lane, caller.ip, caller.sp, caller.fp, size);
}

ALWAYS_INLINE void remember_last(struct lane *lane, uintptr_t address, site_id site) {
    heap_lane(lane)->last.address = address;
    heap_lane(lane)->last.site = site;
}

ALWAYS_INLINE void count_allocation(struct lane *lane, site_id site, uintptr_t address,
                                    uint64_t count, uint64_t size) {
    remember_last(lane, address, site);
    ledger_allocate(&heap.level, &heap_lane(lane)->share, tally_of_own_site(&lane->tallies, site),
                    count, size);
}

/* A block of NULL is a call that failed. */
ALWAYS_INLINE void record_allocation(struct lane *lane, site_id site, void *block, uint64_t size) {
    uintptr_t address = (uintptr_t)block;
    if (LIKELY(!this_thread.ignore_depth &&
               blocks_add_quickly(address, (struct block){.size = size, .site = site})))
        count_allocation(lane, site, address, 1, size);
    else
        record_any_allocation(lane, site, address, size);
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

ALWAYS_INLINE void record_free(struct lane *lane, uintptr_t address, struct block block) {
    struct tally *tally = tally_find(&lane->tallies, block.site);
    struct heap_lane *own = heap_lane(lane);
    if (LIKELY(tally))
        ledger_free(&heap.level, &own->share, tally, 1, block.size,
                    last_block_is(&own->last, address, block.site));
    else
        record_any_free(lane, address, block);
}

/* After the real call, whatever came of it. */
ALWAYS_INLINE void record_resize(struct lane *lane, uintptr_t old_address, struct block old,
                                 site_id site, void *block, uint64_t size) {
    uintptr_t address = (uintptr_t)block;
    struct tally *tally = tally_find(&lane->tallies, old.site);
    if (UNLIKELY(!tally ||
                 !blocks_add_quickly(address, (struct block){.size = size, .site = site}))) {
        record_any_resize(lane, old_address, old, site, address, size);
        return;
    }
    struct heap_lane *own = heap_lane(lane);
    bool is_temporary = last_block_is(&own->last, old_address, old.site);
    remember_last(lane, address, site);
    ledger_resize(&heap.level, &own->share, (struct ledger_entry){tally, 1, old.size},
                  (struct ledger_entry){tally_of_own_site(&lane->tallies, site), 1, size},
                  is_temporary);
}

/* take_block and record_free in one, or false and nothing done if that would take a call. */
ALWAYS_INLINE bool record_usual_free(struct lane *lane, uintptr_t address) {
    uint32_t *entry;
    struct block block;
    if (UNLIKELY(!blocks_usual_entry(address, &entry) || !blocks_decode_quickly(*entry, &block)))
        return false;
    struct tally *tally = tally_find(&lane->tallies, block.site);
    struct heap_lane *own = heap_lane(lane);
    if (UNLIKELY(!tally || !level_fall_quietly(&own->share, block.size))) return false;
    *entry = 0;
    ledger_credit_free(&heap.level, tally, 1, block.size,
                       last_block_is(&own->last, address, block.site));
    return true;
}
