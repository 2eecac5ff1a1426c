/* unit.h: source frames from one DWARF compilation unit. */
#pragma once
#include <elfutils/libdw.h>

#include "symbols/query.h"
#include "symbols/strings.h"

/* Walks the unit once, for queries that are sorted by address. With split DWARF, `unit` has the
 * lines and `root` the entries; otherwise they are the same. */
typedef void unit_search(Dwarf_Die *unit, Dwarf_Die *root, struct query *queries, size_t count,
                         struct interned *strings);

/* Gives the queries their files, lines, inlined frames and callees. A query may come with one
 * frame, whose function name is then kept. */
unit_search unit_describe;
/* Gives each query, which has an `original`, the unit's functions whose code is at its address. */
unit_search unit_find_twins;
