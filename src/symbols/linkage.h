/* linkage.h: the names that a function has in the symbol table and in debug information, which
 * other tools show and their suppression rules spell.
 *
 * They are kept as one string, a name to a line. The first is the one that Valgrind shows: its
 * choice among the symbols, or for an inlined call the bare name in the source. */
#pragma once
#include "base/intern.h"
#include "symbols/query.h"

/* Lines after the first that are no names, but tell what Valgrind 3.19 cannot read. It has no name
 * for an inlined function that another unit describes. It finds no inlined calls in a function that
 * is described in a split file, or inside a Fortran module or a type, such as a lambda's. */
#define LINKAGE_NOTE_NAMELESS "(in another unit)"
#define LINKAGE_NOTE_HIDES_INLINED "(hides inlined calls)"
bool linkage_is_note(const char *line);

bool linkage_has(const char *linkage, const char *line);
/* Of the query's symbol and its aliases. Interned, as is the next; NULL if there are none. */
const char *linkage_of_symbols(const struct query *query, struct interned *strings);
/* `linkage` may be NULL, and `name` too. */
const char *linkage_add(const char *linkage, const char *name, struct interned *strings);
/* Its first line and those that belong to this function, for code that several share. */
const char *linkage_of_twin(const char *linkage, const char *function, struct interned *strings);

/* Returns a copy of the line at `*rest`, and moves on; NULL after the last. The caller frees it. */
char *linkage_next(const char **rest);
