/* symbol.h: a named range from any table of symbols, and the choice among those that overlap. */
#pragma once
#include "symbols/query.h"

struct symbol {
    const char *name;
    uint64_t address, size;
    bool is_data, is_local, is_weak;
};

/* Gives the symbol to those of the queries that it fits better than the one they have. */
void symbol_offer(const struct symbol *symbol, struct query *queries, size_t count);

/* Assembly often gives no size. Such a symbol reaches as far as the unwind entry that it starts. */
static inline bool symbol_covers(uint64_t start, uint64_t size, const struct query *query) {
    return size ? query->address - start < size
                : query->address == start || query->entry_start == start;
}
