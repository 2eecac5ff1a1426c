#include "runtime/sources/heap/usable_sizes.h"

#include "arch.h"

/* Sizes are grouped as floating-point numbers are, more finely than any allocator's classes. */
enum { PRECISION_BITS = 7, WORD_BITS = 3 };

static size_t least[(ARCH_ADDRESS_BITS + 1) << PRECISION_BITS] SPARSE;

static size_t *least_for(size_t size) {
    size_t words = (larger(size, 1) - 1) >> WORD_BITS;
    int shift = 63 - PRECISION_BITS - __builtin_clzll(words | 1 << PRECISION_BITS);
    return &least[((size_t)shift << PRECISION_BITS) + (words >> shift)];
}

void usable_sizes_learn(size_t size, size_t usable) {
    size_t *known = least_for(size);
    for (size_t seen = LOAD_RELAXED(*known); !seen || larger(usable, 1) < seen;)
        if (COMPARE_SWAP(*known, seen, larger(usable, 1))) return;
}

size_t usable_sizes_least(size_t size) { return larger(size, LOAD_RELAXED(*least_for(size))); }
