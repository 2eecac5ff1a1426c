/* lifetimes.h: timing a sample of each site's blocks, from allocation to free, by the number of
 * allocations that their thread makes meanwhile. format/records/lifetimes.h has the results.
 *
 * A cached stack counts down to its next allocation that may be timed, so no other leaves the fast
 * path. A timed block's entry in the side table sends its free the slow way, which walks the stack.
 *
 * Context:  inside cairn, on the given thread context. A sampled heap has no lifetimes.
 * Ordering: Only the context that made a record adds to it. Its `site` is stored last, with
 *           release. A kill may leave a sample in some of a record's sums and not in the others. */
#pragma once
#include "runtime/sources/heap/heap.h"

/* Declares the metrics, once it is decided whether the heap is sampled. */
void lifetimes_start(void);
/* The context has gone to a new thread. */
void lifetimes_renew(struct thread_context *tc);

/* Decides whether the allocation under way is timed. `stack` is the cached stack whose countdown
 * has run out, or that has just been added, or else NULL. */
void lifetimes_draw(struct thread_context *tc, site_id site, uint64_t size,
                    struct cached_stack *stack);
/* Gives the block of the allocation under way, which was drawn, a timer if there is one. */
struct block lifetimes_begin(struct thread_context *tc, struct block block);

/* These take a timed block, and return it without its timer. `caller` may be NULL. */
struct block lifetimes_free(struct thread_context *tc, struct block block,
                            const struct frame_state *caller);
struct block lifetimes_resize(struct thread_context *tc, struct block block, site_id new_site,
                              uint64_t new_size);
