/* clearing.h: zeroing a new block, or the pointers that its memory last held would hide leaks.
 *
 * It covers what the allocator granted beyond the size asked for, since the scan reads that too. It
 * gives no page memory, and leaves an allocator's fill pattern alone.
 * Context: allocation hooks, inside cairn, before the block is recorded. errno is left alone. */
#pragma once
#include "format/glibc.h"
#include "runtime/sources/heap/calls.h"
#include "runtime/sources/heap/heap.h"

/* With its tail and both headers, a chunk of up to CLEARING_MAX_CHUNK spans at most two pages. */
enum { CLEARING_MAX_INLINE = 72, CLEARING_MAX_CHUNK = 4040 };

struct clearing {
    /* Smaller blocks are glibc's and have no fill pattern. Both are 0 if there are none such. */
    size_t inline_below, chunks_below;
    void *(*fill)(void *start, int byte, size_t size);
    bool is_on;
};
extern INTERNAL struct clearing clearing;

/* In a process that records every block. A forked child goes on as its parent did. */
void clearing_start(void);
/* The program has asked glibc for a fill pattern. Context: any. */
void clearing_notice_pattern(void);

/* Before a block is resized: how much of it the program may have used. */
size_t clearing_size_to_keep(const struct entry_point *entry, void *block, struct block record);
/* Clears a block past its first `kept` bytes: up to 4 KiB of it, or `thoroughly` a megabyte. */
void clearing_clear(const struct entry_point *entry, void *block, size_t kept, size_t size,
                    bool thoroughly);
/* For a new block from an allocator library's malloc. False if it needs the function above. */
bool clearing_clear_plain(void *block, size_t size);

/* Whether a site's blocks are worth clearing thoroughly. One that is busy would pay too much. */
ALWAYS_INLINE bool clearing_suits_site(struct thread_context *tc, site_id site) {
    enum { MAX_ALLOCATED = 1024, MAX_FREED = 16 };
    const uint64_t *columns = site ? site_counters_own(&tc->site_table, site)->columns : NULL;
    return columns && columns[ALLOC_COUNT] < MAX_ALLOCATED && columns[FREED_COUNT] < MAX_FREED;
}

ALWAYS_INLINE size_t clearing_header_of(const void *block) {
    __asm__("" : "+r"(block)); /* or the compiler objects that it lies outside the block */
    return ((const size_t *)block)[-1];
}

/* A constant step, so the compiler makes one store of it. */
ALWAYS_INLINE void clearing_store(char *at) { __builtin_memset(at, 0, GLIBC_CHUNK_ALIGNMENT); }

/* glibc has just written the words before and after a chunk, so its pages have memory. A chunk is
 * one step larger than needed if the rest was too small to split off. */
ALWAYS_INLINE size_t clearing_chunk_size(const void *block, size_t size) {
    size_t usable = glibc_least_usable_size(size);
    size_t header = clearing_header_of(block) & ~(size_t)GLIBC_CHUNK_FLAGS;
    return usable + (size_t)(header == usable + GLIBC_CHUNK_HEADER + GLIBC_CHUNK_ALIGNMENT) *
                        GLIBC_CHUNK_ALIGNMENT;
}

ALWAYS_INLINE bool clearing_clear_chunk(void *block, size_t kept, size_t size) {
    if (size >= clearing.chunks_below) return false;
    clearing.fill((char *)block + kept, 0, clearing_chunk_size(block, size) - kept);
    return true;
}

/* The stores overlap instead of looping, as sizes vary too much for a branch to be predicted. */
ALWAYS_INLINE bool clearing_clear_inline(void *block, size_t size) {
    enum { STEP = GLIBC_CHUNK_ALIGNMENT };
    if (UNLIKELY(size >= clearing.inline_below || !block)) return false;
    char *start = block;
    size_t usable = glibc_least_usable_size(size);
    size_t granted = clearing_chunk_size(block, size);
    size_t last = usable - STEP;
    clearing_store(start);
    clearing_store(start + smaller(STEP, last));
    clearing_store(start + smaller((size_t)2 * STEP, last));
    clearing_store(start + smaller((size_t)3 * STEP, last));
    clearing_store(start + last);
    clearing_store(start + granted - STEP);
    return true;
}
