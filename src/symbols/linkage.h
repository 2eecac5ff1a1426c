/* linkage.h: the names that a function has in the symbol table and in debug information, which
 * other tools show and their suppression rules spell.
 *
 * They are kept as one string, a name to a line. The first is the one that Valgrind shows: its
 * choice among the symbols, or for an inlined call the bare name in the source. */
#pragma once
#include "base/intern.h"
#include "symbols/query.h"

/* Of the query's symbol and its aliases. Pooled, as is the next; NULL if there are none. */
const char *linkage_of_symbols(const struct query *query, struct interned *strings);
/* `linkage` may be NULL, and `name` too. */
const char *linkage_add(const char *linkage, const char *name, struct interned *strings);
/* Its first line and those that belong to this function, for code that several share. */
const char *linkage_of_twin(const char *linkage, const char *function, struct interned *strings);

/* Returns a copy of the line at `*rest`, and moves on; NULL after the last. The caller frees it. */
char *linkage_next(const char **rest);
