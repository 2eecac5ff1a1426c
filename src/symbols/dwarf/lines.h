/* lines.h: a unit's line table (DWARF 5, section 6.2), run once past the addresses that are wanted.
 * libdw would store and sort every row, which takes most of a lookup's time. It also mixes in the
 * rows of discarded functions, which a linker leaves at address 0 and up, where they shadow the
 * start of a position-independent binary. */
#pragma once
#include <elfutils/libdw.h>

#include "symbols/dwarf/cursor.h"
#include "symbols/query.h"
#include "symbols/source_version.h"

struct line_row {
    uint32_t file;
    uint32_t line;
    bool is_found;
};

/* The strings point into the debug file, and are NULL if unknown. */
struct line_file {
    const char *folder, *name;
    uint64_t version; /* from its MD5, or 0 */
    bool is_verified; /* its rows are in `positions` */
};

/* The rows of one section of code. Those of folded functions have the same addresses. */
struct line_sequence {
    uint64_t low, high;
    uint32_t first_file, first_line;
};

/* A query's row in one of the sequences, for queries that look for twins. */
struct line_match {
    uint32_t query, sequence;
    struct line_row row;
};

struct lines {
    struct line_row *rows; /* one for each query */
    VEC(struct line_file) files;
    VEC(struct line_sequence) sequences;
    VEC(struct line_match) matches;
    VEC(struct source_position) positions;
};

/* The section .debug_NAME of the unit's file, or no bytes. Each system supplies this. */
struct cursor lines_section(Dwarf_Die *unit, const char *name);

/* The queries are sorted by address. The positions are those in the file named `verified`, if that
 * is not NULL and has no checksum. */
struct lines lines_find(Dwarf_Die *unit, const struct query *queries, size_t count,
                        const char *verified);
void lines_free(struct lines *lines);
