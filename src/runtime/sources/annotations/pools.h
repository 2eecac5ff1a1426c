/* pools.h: named heaps, which the program's own allocators describe. They have the malloc heap's
 * metrics, but a table and a peak of their own. Each has a lock, so its peak is exact.
 * Context: inside cairn, on the given thread context. */
#pragma once
#include "runtime/sources/annotations/names.h"
#include "runtime/sources/annotations/pool_blocks.h"

/* This process's heap of that name. NULL if heaps are not being recorded, or past the limit. */
struct pool *pool_of(struct name *name);

/* An address of 0 is a call that failed. */
void pool_allocated(struct thread_context *tc, struct pool *pool, uintptr_t address, uint64_t size,
                    const struct frame_state *caller);
void pool_freed(struct thread_context *tc, struct pool *pool, uintptr_t address);
/* Frees every block that starts in the range. */
void pool_freed_range(struct thread_context *tc, struct pool *pool, struct address_range range);

/* For a resize, whose outcome is known only after another thread may have been given the address:
 * the block is taken out first, and then either put back or counted as freed. */
struct pool_block pool_take(struct pool *pool, uintptr_t address, bool may_be_unknown);
void pool_put_back(struct thread_context *tc, struct pool *pool, struct pool_block block);
void pool_count_free(struct thread_context *tc, struct pool *pool, struct pool_block block);
/* pool_count_free and pool_allocated under one hold of the lock, so that no peak between them lacks
 * the block. */
void pool_resized(struct thread_context *tc, struct pool *pool, struct pool_block old,
                  uintptr_t address, uint64_t size, const struct frame_state *caller);
