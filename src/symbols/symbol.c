#include "symbols/symbol.h"

#include "base/text.h"

/* Among aliases, the name that a programmer calls: free, not __libc_free, __GI___libc_free or the
 * obsolete cfree@GLIBC_2.2.5. */
static uint32_t penalty_of(const struct symbol *symbol) {
    const char *name = symbol->name;
    size_t length = strcspn(name, "@");
    size_t underscores = strspn(name, "_");
    bool obsolete = name[length] && name[length + 1] != '@';
    return (uint32_t)text_starts(name, "__GI_") << 30 | (uint32_t)symbol->is_local << 29 |
           (uint32_t)(underscores < 3 ? underscores : 3) << 27 | (uint32_t)obsolete << 26 |
           (uint32_t)(length & 0xffffff);
}

static void add_alias(struct query *query, const struct symbol *symbol) {
    enum { MAX_ALIASES = 1024 };
    if (query->is_data || query->aliases.count == MAX_ALIASES ||
        strcmp(symbol->name, query->symbol) == 0)
        return;
    if (!query->aliases.count)
        VEC_PUSH(query->aliases, (struct alias){query->symbol, NULL, query->symbol_is_weak});
    VEC_PUSH(query->aliases, (struct alias){symbol->name, NULL, symbol->is_weak});
}

static void consider(struct query *query, const struct symbol *symbol, uint32_t penalty) {
    /* The innermost symbol wins, and one without a size is the last resort. */
    uint64_t size = symbol->size ? symbol->size : UINT64_MAX;
    if (query->symbol) {
        if (symbol->size == query->symbol_size) add_alias(query, symbol);
        if (size < query->symbol_size) query->aliases.count = 0;
        if (size != query->symbol_size ? size > query->symbol_size
                                       : penalty > query->symbol_penalty)
            return;
        if (size == query->symbol_size && penalty == query->symbol_penalty &&
            strcmp(symbol->name, query->symbol) >= 0)
            return;
    }
    query->symbol = symbol->name;
    query->symbol_is_weak = symbol->is_weak;
    query->symbol_size = size;
    query->symbol_penalty = penalty;
}

void symbol_offer(const struct symbol *symbol, struct query *queries, size_t count) {
    if (!symbol->name || !*symbol->name || *symbol->name == '$') return; /* $x marks code on Arm */
    uint32_t penalty = penalty_of(symbol);
    for (size_t i = query_search(queries, count, symbol->address);
         i < count && symbol_covers(symbol->address, symbol->size, &queries[i]); i++)
        if (queries[i].is_data == symbol->is_data) consider(&queries[i], symbol, penalty);
}
