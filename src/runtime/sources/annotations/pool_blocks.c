#include "runtime/sources/annotations/pool_blocks.h"

#include "runtime/base/arena.h"

enum { FIRST_BITS = 6, MAX_BITS = 31, NEAR_BITS = 10, GRANULE_BITS = 4 };

/* Neighbouring blocks get neighbouring buckets, as programs tend to use them together. */
static uint32_t *bucket_of(const struct pool_blocks *blocks, uintptr_t address) {
    uint64_t start = hash_word(address >> NEAR_BITS ^ address << (64 - GRANULE_BITS)) >> 32;
    return &blocks->buckets[(start + (address >> GRANULE_BITS)) & ((1U << blocks->bits) - 1)];
}

static uint32_t *link_to(const struct pool_blocks *blocks, uintptr_t address) {
    uint32_t *link = bucket_of(blocks, address);
    while (*link && blocks->records[*link].address != address) link = &blocks->records[*link].next;
    return link;
}

static void link_in(struct pool_blocks *blocks, uint32_t index) {
    uint32_t *bucket = bucket_of(blocks, blocks->records[index].address);
    blocks->records[index].next = *bucket;
    *bucket = index;
}

static bool grow(struct pool_blocks *blocks) {
    uint32_t bits = blocks->bits ? blocks->bits + 1 : FIRST_BITS;
    size_t old = blocks->bits ? (size_t)1 << blocks->bits : 0;
    uint32_t *buckets = bits <= MAX_BITS ? arena_allocate(sizeof *buckets << bits) : NULL;
    struct pool_block *records =
        buckets ? arena_grow(blocks->records, old * sizeof *records, sizeof *records << bits)
                : NULL;
    if (!records) return false;
    if (old) os_discard(blocks->buckets, old * sizeof *buckets);
    *blocks = (struct pool_blocks){records, buckets, blocks->count, bits};
    for (uint32_t i = 1; i <= blocks->count; i++) link_in(blocks, i);
    return true;
}

bool pool_blocks_add(struct pool_blocks *blocks, struct pool_block block) {
    if (blocks->count + 1 == 1U << blocks->bits && !grow(blocks)) return false;
    blocks->records[++blocks->count] = block;
    link_in(blocks, blocks->count);
    return true;
}

struct pool_block pool_blocks_take(struct pool_blocks *blocks, uintptr_t address) {
    uint32_t *link = blocks->count ? link_to(blocks, address) : NULL;
    if (!link || !*link) return (struct pool_block){0};
    uint32_t index = *link;
    struct pool_block block = blocks->records[index];
    *link = block.next;
    uint32_t last = blocks->count--;
    if (index != last) {
        *link_to(blocks, blocks->records[last].address) = index;
        blocks->records[index] = blocks->records[last];
    }
    return block;
}
