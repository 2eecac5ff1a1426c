/* query.h: one address on its way to a name. Lookups take arrays of them, sorted by address, and
 * pass over their tables once, so nothing large is ever indexed or sorted. */
#pragma once
#include "base/alloc.h"
#include "symbols/names.h"

/* What the source has at an address, as in `address_names`. */
struct answer {
    VEC(struct source_frame) frames;
    const char *callee;
};

/* One of several symbols for the same code. */
struct alias {
    const char *symbol;
    const char *function; /* demangled; see icf_prepare */
    bool is_weak;
};

/* Where an address is among its function's inlined calls and call sites, which count from 1. */
struct outline_place {
    uint64_t shape; /* equal for functions whose lists of those correspond; 0 if unknown */
    uint32_t inlined, call;
};

struct query {
    uint64_t address;
    uint64_t entry_start; /* of the unwind entry that covers it; 0 if unknown */
    bool is_data;

    /* The best symbol so far. Its name points into a file. */
    const char *symbol;
    uint64_t symbol_size;
    uint32_t symbol_penalty;
    bool symbol_is_weak, is_stub;
    VEC(struct alias) aliases; /* empty unless another symbol is as good a fit */

    uint64_t unit; /* the offset of its compilation unit's entry; 0 if none */
    struct answer answer;
    bool is_system_call;
    enum allocator_function allocator;

    /* For code that may belong to several functions: see icf.h. */
    bool may_be_shared;
    uint32_t range_count; /* of the units' ranges that cover it */
    uint32_t copy_count;  /* of the line tables' sequences that do, if the linker can fold */
    struct outline_place place;
    const struct query *original; /* in a copy that looks for twins in one unit */
    VEC(struct answer) twins;
};

static inline void query_free(struct query *query) {
    VEC_EACH(twin, query->twins) VEC_FREE(twin->frames);
    VEC_FREE(query->twins);
    VEC_FREE(query->aliases);
    VEC_FREE(query->answer.frames);
}

/* The first query at or above `address`. */
static inline size_t query_search(const struct query *queries, size_t count, uint64_t address) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (queries[middle].address < address)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
