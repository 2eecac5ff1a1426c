#include "runtime/sources/annotations/pools.h"

#include "runtime/base/arena.h"
#include "runtime/base/counters.h"
#include "runtime/core/control.h"
#include "runtime/core/samples.h"
#include "runtime/profile/storage.h"
#include "runtime/sources/heap/heap.h"
#include "runtime/sources/heap/heap_metrics.h"

struct pool {
    struct gauge gauge;
    struct thread_delta delta;
    struct annotation_lock lock;
    cairn_group group;
    struct pool_blocks blocks;
    uint32_t index;
};

static void *make_count(void *unused) {
    (void)unused;
    return arena_allocate(sizeof(uint32_t));
}

static void *make_pool(void *name) {
    static struct per_process place;
    uint32_t *count = per_process_state(&place, make_count, NULL);
    struct pool *pool = count && (*count)++ < MAX_POOLS ? arena_allocate(sizeof *pool) : NULL;
    if (!pool) return NULL;
    pool->index = *count - 1;
    pool->group = heap_metrics_declare("MEMLEAK", ((struct name *)name)->text, &pool->gauge);
    return pool->group ? pool : NULL;
}

struct pool *pool_of(struct name *name) {
    if (!heap.group) return NULL;
    struct pool *pool = per_process_state(&name->pool, make_pool, name);
    if (!pool) counter_add(COUNTER_ANNOTATIONS_DROPPED, 1);
    return pool;
}

static bool lock_pool(struct pool *pool) {
    if (annotation_lock_take(&pool->lock)) return true;
    group_mark(pool->group, METRIC_INCOMPLETE, true);
    return false;
}

static bool is_temporary(struct thread_context *tc, const struct pool *pool,
                         struct pool_block block) {
    const struct last_block *lasts = heap_context_rest(tc)->last_in_pools;
    return lasts && last_block_is(&lasts[pool->index], block.address, block.site);
}

static void remember_last(struct thread_context *tc, const struct pool *pool,
                          struct pool_block block) {
    struct last_block **lasts = &heap_context_rest(tc)->last_in_pools;
    if (!*lasts) *lasts = arena_allocate(MAX_POOLS * sizeof **lasts);
    if (*lasts) (*lasts)[pool->index] = (struct last_block){block.address, block.site};
}

static void count_free(struct thread_context *tc, struct pool *pool, struct pool_block block) {
    if (!block.site) return;
    struct site_counters *counters = site_counters_for(&tc->site_table, block.site);
    if (counters) {
        heap_metrics_free(&pool->gauge, &pool->delta, counters, 1, block.size,
                          is_temporary(tc, pool, block));
    } else {
        counter_add(COUNTER_FREES_DROPPED, 1);
        group_mark(pool->group, METRIC_INCOMPLETE, true);
    }
}

static bool add_block(struct thread_context *tc, struct pool *pool, struct pool_block block) {
    struct pool_block stale = pool_blocks_take(&pool->blocks, block.address);
    if (stale.site) counter_add(COUNTER_NAMED_FREES_MISSED, 1);
    count_free(tc, pool, stale);
    if (block.site && pool_blocks_add(&pool->blocks, block)) return true;
    sample_dropped(pool->group);
    counter_add(COUNTER_BYTES_DROPPED, block.size);
    return false;
}

static bool is_to_be_counted(uintptr_t address, uint64_t size) {
    if (!address || control_is_paused()) return false;
    /* No block is so large, and it would wrap the figures. */
    if (size >> ARCH_ADDRESS_BITS) counter_add(COUNTER_ANNOTATIONS_DROPPED, 1);
    return !(size >> ARCH_ADDRESS_BITS);
}

void pool_resized(struct thread_context *tc, struct pool *pool, struct pool_block old,
                  uintptr_t address, uint64_t size, const struct frame_state *caller) {
    if (!is_to_be_counted(address, size)) {
        pool_count_free(tc, pool, old);
        return;
    }
    site_id site =
        site_for(&tc->site_table, sample_path(tc, caller), pool->group, size_class(size));
    struct pool_block block = {address, size, site, 0};
    if (!lock_pool(pool)) return;
    count_free(tc, pool, old);
    if (add_block(tc, pool, block))
        heap_metrics_allocate(&pool->gauge, &pool->delta, site_counters_own(&tc->site_table, site),
                              1, size);
    remember_last(tc, pool, block);
    annotation_lock_release(&pool->lock);
}

void pool_allocated(struct thread_context *tc, struct pool *pool, uintptr_t address, uint64_t size,
                    const struct frame_state *caller) {
    pool_resized(tc, pool, (struct pool_block){0}, address, size, caller);
}

static struct pool_block take_block(struct pool *pool, uintptr_t address, bool may_be_unknown) {
    struct pool_block block = pool_blocks_take(&pool->blocks, address);
    /* A block may also be unknown because it is from before a fork or a resume. */
    if (!block.site && !may_be_unknown && !control_was_ever_paused() &&
        !(storage_process()->flags & PROCESS_FORKED))
        counter_add(COUNTER_NAMED_FREES_UNKNOWN, 1);
    return block;
}

void pool_freed(struct thread_context *tc, struct pool *pool, uintptr_t address) {
    if (!address || !lock_pool(pool)) return;
    count_free(tc, pool, take_block(pool, address, false));
    annotation_lock_release(&pool->lock);
}

void pool_freed_range(struct thread_context *tc, struct pool *pool, struct address_range range) {
    if (!lock_pool(pool)) return;
    for (uint32_t i = pool->blocks.count; i; i--) {
        uintptr_t address = pool->blocks.records[i].address;
        if (range_holds(range, address))
            count_free(tc, pool, pool_blocks_take(&pool->blocks, address));
    }
    annotation_lock_release(&pool->lock);
}

struct pool_block pool_take(struct pool *pool, uintptr_t address, bool may_be_unknown) {
    if (!address || !lock_pool(pool)) return (struct pool_block){0};
    struct pool_block block = take_block(pool, address, may_be_unknown);
    annotation_lock_release(&pool->lock);
    return block;
}

void pool_put_back(struct thread_context *tc, struct pool *pool, struct pool_block block) {
    if (!block.site || !lock_pool(pool)) return;
    add_block(tc, pool, block);
    annotation_lock_release(&pool->lock);
}

void pool_count_free(struct thread_context *tc, struct pool *pool, struct pool_block block) {
    if (!block.site || !lock_pool(pool)) return;
    count_free(tc, pool, block);
    annotation_lock_release(&pool->lock);
}
