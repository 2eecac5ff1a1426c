#include "runtime/sources/heap/record.h"

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/core/samples.h"
#include "runtime/profile/call_tree.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/older_blocks.h"
#include "runtime/sources/heap/sampling.h"

/* A site's stack is cached once in so many walks, so that rare ones do not crowd out the rest. */
enum { WALKS_BEFORE_CACHING = 16 };
enum { LARGE_SAMPLE = 64 << 10 };
/* What cairn holds beyond its arenas and profile; what an allocator may ask for beyond a block. */
enum { HELD_BESIDES = 2 << 20, ALLOCATOR_STEP = 32 << 20 };

static bool is_worth_caching(const struct thread_context *tc,
                             const struct site_counters *counters) {
    const struct thread *thread = this_thread.thread;
    return counters->columns[ALLOC_COUNT] % WALKS_BEFORE_CACHING == WALKS_BEFORE_CACHING - 1 &&
           tc == &thread->tc && !thread->logical_depth && !sampling_is_on();
}

site_id site_by_walking(struct thread_context *tc, uintptr_t ip, uintptr_t sp, uintptr_t fp,
                        uint64_t size) {
    cairn_context context = sample_path(tc, &(struct frame_state){ip, sp, fp});
    site_id site = site_for(&tc->site_table, context, heap.group, size_class(size));
    if (!site) return 0;
    struct site_counters *counters = site_counters_own(&tc->site_table, site);
    struct cached_stack *stack = NULL;
    if (context != call_tree.over_limit && blocks_site_fits(site) && is_worth_caching(tc, counters))
        stack = stack_cache_add(&tc->stack_cache, &tc->walker, stack_cache_tag_of(size), site,
                                counters);
    lifetimes_draw(tc, site, size, stack);
    return site;
}

static void free_stale(struct block block) {
    if (site_is_inherited(block.site)) {
        if (block.is_timed) timer_give_back(block_timer(block));
        return;
    }
    counter_add(COUNTER_FREES_MISSED, 1);
    if (!sampling_is_on()) record_any_free(guard_context(), UINTPTR_MAX, block);
}

static bool add_to_table(uintptr_t address, struct block block, void (*stale)(struct block)) {
    if (!blocks_add(address, block, stale)) return false;
    if (block.size >= ENTRY_LONG) TELL_OBSERVERS(large_added, arch_untagged(address), block);
    return true;
}

/* Other sources look for blocks in the side table, and a breakdown for the large ones. */
static bool sample_is_in_table(struct block block) {
    return heap.observers || block.size >= LARGE_SAMPLE;
}

static void ignore_stale(struct block block) { (void)block; }

static bool add_block(uintptr_t address, struct block block) {
    if (!sampling_is_on()) return add_to_table(address, block, free_stale);
    struct block stale = sampled_take(address);
    if (stale.site) free_stale(stale);
    if (!sampled_add(address, block)) return false;
    if (sample_is_in_table(block)) add_to_table(address, block, ignore_stale);
    return true;
}

/* What the block counts for: a sampled one stands for others too. */
ALWAYS_INLINE struct heap_change change_for(struct site_counters *counters, struct block block) {
    uint32_t count = block_stands_for(block);
    return count ? (struct heap_change){counters, count, sampling_bytes(block.size, count)}
                 : (struct heap_change){counters, 1, block.size};
}

/* All of an allocation but its counting. The result has no counters if the block was dropped. */
ALWAYS_INLINE struct heap_change add_allocation(struct thread_context *tc, site_id site,
                                                uintptr_t address, uint64_t size) {
    struct block block = {.size = size,
                          .site = site,
                          .number = sampling_is_on() ? sampling_draw_count(size) : 0,
                          .is_ignored = this_thread.ignore_depth != 0};
    if (heap_clock(tc)->drawn) block = lifetimes_begin(tc, block);
    if (!site || !add_block(address, block)) {
        if (block.is_timed) timer_give_back(block_timer(block));
        heap_context(tc)->last.address = 0;
        sample_dropped(heap.group);
        counter_add(COUNTER_BYTES_DROPPED, size);
        return (struct heap_change){0};
    }
    remember_last(tc, address, site);
    if (block_stands_for(block)) {
        heap_context_rest(tc)->countdown_after_last = sampling_countdown;
        sample_add(tc, site_at(site)->node, heap.sample_group, 0, 0, 1);
    }
    return change_for(site_counters_own(&tc->site_table, site), block);
}

void record_failure(uint64_t size) {
    uint64_t room = size ? os_memory_headroom() : UINT64_MAX;
    if (room == UINT64_MAX) return;
    uint64_t held = arena_mapped_bytes() + storage_used_bytes() + HELD_BESIDES;
    if (size <= room + held && room <= size + ALLOCATOR_STEP) counter_add(COUNTER_CROWDED_OUT, 1);
}

void record_any_allocation(struct thread_context *tc, site_id site, uintptr_t address,
                           uint64_t size) {
    if (!address) {
        heap_clock(tc)->drawn = 0;
        record_failure(size);
        return;
    }
    struct heap_change entry = add_allocation(tc, site, address, size);
    if (entry.counters)
        heap_metrics_allocate(&heap.gauge, &heap_context(tc)->delta, entry.counters, entry.count,
                              entry.size);
}

bool block_is_recorded(uintptr_t address) {
    return sampling_is_on() ? sampled_has(address) : blocks_find(address).site != 0;
}

struct block take_block_quietly(uintptr_t address) {
    if (!sampling_is_on()) return blocks_take(address);
    struct block block = sampled_take(address);
    if (block.site && sample_is_in_table(block)) blocks_take(address);
    return block;
}

struct block take_any_block(uintptr_t address) {
    struct block block = take_block_quietly(address);
    if (block.size >= ENTRY_LONG) TELL_OBSERVERS(large_removed, arch_untagged(address), block);
    return !block.site && older_are_unrecorded ? older_find(address) : block;
}

static void count_older_free(uintptr_t address, struct block block) {
    struct heap_change entry = change_for(NULL, block);
    older_count_free(block.size, entry.count, entry.size);
    /* Or a hidden malloc could use the address again and again, and each free would count. */
    if (older_are_unrecorded) older_rule_out((void *)address);
}

void record_any_free(struct thread_context *tc, uintptr_t address, struct block block) {
    if (!block.site && !block.size) return;
    if (block.is_timed) block = lifetimes_free(tc, block, NULL);
    if (!block.site || site_is_inherited(block.site)) {
        count_older_free(address, block);
        return;
    }
    struct site_counters *counters = site_counters_for(&tc->site_table, block.site);
    if (!counters) {
        counter_add(COUNTER_FREES_DROPPED, 1);
        group_mark(heap.group, METRIC_INCOMPLETE, true);
        return;
    }
    struct heap_context *own = heap_context(tc);
    struct heap_change entry = change_for(counters, block);
    heap_metrics_free(&heap.gauge, &own->delta, counters, entry.count, entry.size,
                      last_block_is(&own->last, address, block.site));
}

void record_any_resize(struct thread_context *tc, uintptr_t old_address, struct block old,
                       site_id site, uintptr_t address, uint64_t size) {
    if (old.is_timed && (address || !size)) old = lifetimes_resize(tc, old, site, size);
    struct site_counters *counters =
        address && old.site ? site_counters_for(&tc->site_table, old.site) : NULL;
    if (!counters) {
        if (address || !size)
            record_any_free(tc, old_address, old);
        else
            record_block_again(old_address, old);
        record_any_allocation(tc, site, address, size);
        return;
    }
    struct heap_context *own = heap_context(tc);
    bool is_temporary = last_block_is(&own->last, old_address, old.site);
    struct heap_change entry = add_allocation(tc, site, address, size);
    if (entry.counters)
        heap_metrics_resize(&heap.gauge, &own->delta, change_for(counters, old), entry,
                            is_temporary);
    else
        record_any_free(tc, old_address, old);
}

void record_block_again(uintptr_t address, struct block block) {
    if (block.site) add_block(address, block);
}
