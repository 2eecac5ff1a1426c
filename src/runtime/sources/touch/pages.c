#include "runtime/sources/touch/pages.h"

#include "runtime/sources/touch/sparse_array.h"

enum { WORD = 64, LEAF_PAGES = WORD * SPARSE_LEAF };

static struct sparse marks;

void pages_start(void) { marks = (struct sparse){0}; }

/* The bits, in the word that holds `page`, from there up to `end`. */
static uint64_t bits_from(uint64_t page, uint64_t end) {
    uint64_t bits = UINT64_MAX << page % WORD;
    return end / WORD == page / WORD ? bits & ~(UINT64_MAX << end % WORD) : bits;
}

uint64_t pages_mark(uint64_t first, uint64_t count) {
    uint64_t fresh = 0;
    for (uint64_t page = first; page < first + count; page = round_up(page + 1, WORD)) {
        uint64_t *word = sparse_make(&marks, page / WORD);
        uint64_t bits = bits_from(page, first + count);
        if (word) bits &= ~__atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
        fresh += (uint64_t)__builtin_popcountll(bits);
    }
    return fresh;
}

void pages_clear(uint64_t first, uint64_t count) {
    for (uint64_t page = first; page < first + count;) {
        uint64_t *word = sparse_find(&marks, page / WORD);
        uint64_t bits = bits_from(page, first + count);
        if (word && LOAD_RELAXED(*word) & bits) __atomic_fetch_and(word, ~bits, __ATOMIC_RELAXED);
        page = round_up(page + 1, word ? WORD : LEAF_PAGES);
    }
}

bool pages_any_marked(uint64_t first, uint64_t count) {
    for (uint64_t page = first; page < first + count; page = round_up(page + 1, WORD)) {
        const uint64_t *word = sparse_find(&marks, page / WORD);
        if (word && LOAD_RELAXED(*word) & bits_from(page, first + count)) return true;
    }
    return false;
}

uint64_t pages_count_marked(uint64_t first, uint64_t count) {
    uint64_t marked = 0;
    for (uint64_t page = first; page < first + count;) {
        const uint64_t *word = sparse_find(&marks, page / WORD);
        if (word)
            marked += (uint64_t)__builtin_popcountll(LOAD_RELAXED(*word) &
                                                     bits_from(page, first + count));
        page = round_up(page + 1, word ? WORD : LEAF_PAGES);
    }
    return marked;
}
