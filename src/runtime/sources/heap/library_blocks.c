#include "runtime/sources/heap/library_blocks.h"

#include "runtime/base/arena.h"

enum {
    WORD_BITS = 3,
    /* Sizes are grouped as floating-point numbers are, more finely than any allocator's classes. */
    PRECISION_BITS = 7,
    TAIL_BITS = 64 - (ARCH_ADDRESS_BITS - WORD_BITS),
    TAIL_SET_BITS = 13,
    TAIL_WAYS = CACHE_LINE / sizeof(uint64_t),
    START_WORDS = 1 << 17,
};

static struct {
    size_t least_usable[(ARCH_ADDRESS_BITS + 1) << PRECISION_BITS];
    /* Blocks that may have more than that: an address, then the words after the last whole one that
     * was asked for. One that is pushed out falls back on the least. */
    uint64_t tails[1 << TAIL_SET_BITS][TAIL_WAYS];
    uint64_t starts[START_WORDS]; /* a bit for each 16 bytes, wrapping round */
} * known;

void library_blocks_start(void) { known = arena_allocate_inherited(sizeof *known); }

static size_t *least_for(size_t size) {
    size_t words = (larger(size, 1) - 1) >> WORD_BITS;
    int shift = 63 - PRECISION_BITS - __builtin_clzll(words | 1 << PRECISION_BITS);
    return &known->least_usable[((size_t)shift << PRECISION_BITS) + (words >> shift)];
}

/* By size too, so that a freed block's entry says nothing of a later one at its address. */
static uint64_t *tails_for(uintptr_t block, size_t size) {
    return known->tails[hash_word(block + hash_word(size)) >> (64 - TAIL_SET_BITS)];
}

/* With a `block` of 0, an empty way. TAIL_WAYS if there is none. */
static size_t find_way(const uint64_t *tails, uintptr_t block) {
    size_t way = 0;
    while (way < TAIL_WAYS && LOAD_RELAXED(tails[way]) >> TAIL_BITS != block >> WORD_BITS) way++;
    return way;
}

NOINLINE static void add_tail(uintptr_t block, size_t size, size_t usable) {
    uint64_t words = smaller((usable >> WORD_BITS) - (size >> WORD_BITS), (1 << TAIL_BITS) - 1);
    uint64_t *tails = tails_for(block, size);
    size_t way = find_way(tails, block);
    if (way == TAIL_WAYS && !words) return;
    if (way == TAIL_WAYS) way = find_way(tails, 0);
    if (way == TAIL_WAYS) way = (block >> WORD_BITS) % (TAIL_WAYS - 1);
    STORE_RELAXED(tails[way], block >> WORD_BITS << TAIL_BITS | words);
}

static uint64_t *starts_around(uintptr_t address) {
    return &known->starts[address / 16 / 64 % START_WORDS];
}

static uint64_t start_bit(uintptr_t address) { return (uint64_t)1 << address / 16 % 64; }

static size_t lower_least(size_t size, size_t usable) {
    size_t *least = least_for(size);
    size_t seen = LOAD_RELAXED(*least);
    while (!seen || usable < seen)
        if (COMPARE_SWAP(*least, seen, usable)) return usable;
    return seen;
}

void library_blocks_learn(uintptr_t block, size_t size, size_t usable, bool is_plain) {
    if (!known) return;
    if (!(LOAD_RELAXED(*starts_around(block)) & start_bit(block)))
        __atomic_fetch_or(starts_around(block), start_bit(block), __ATOMIC_RELAXED);
    if (lower_least(size, larger(usable, 1)) != usable || !is_plain) add_tail(block, size, usable);
}

size_t library_blocks_usable_size(uintptr_t block, size_t size) {
    if (!known) return size;
    const uint64_t *tails = tails_for(block, size);
    size_t way = find_way(tails, block);
    size_t words = way < TAIL_WAYS ? (size >> WORD_BITS) + tails[way] % (1 << TAIL_BITS) : 0;
    return larger(larger(size, *least_for(size)), words << WORD_BITS);
}

bool library_blocks_may_have_started_at(uintptr_t address) {
    return !known || *starts_around(address) & start_bit(address);
}
