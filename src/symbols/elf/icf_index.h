/* icf_index.h: the traces that a linker's folding leaves in an ELF file. See twins.h. */
#pragma once
#include <elfutils/libdw.h>

#include "symbols/elf/elf_file.h"
#include "symbols/object.h"

enum folding_linker {
    LINKER_NEVER_FOLDS,
    LINKER_KEEPS_SYMBOLS, /* lld and mold */
    LINKER_DROPS_SYMBOLS, /* gold, for a local function; but its ranges stay */
};

/* `file` may be NULL. */
enum folding_linker folded_linker(const struct elf_file *file);

struct folded_sequence {
    uint64_t low, high, unit;
    uint32_t first_line;
};

/* The sequences of all the line tables, where every folded function has one. Zeros are unbuilt. */
struct folded_index {
    VEC(struct folded_sequence) sequences;
    bool is_built;
};

void folded_index_build(struct folded_index *index, Dwarf *dwarf);
/* If the query's code may be shared, marks it so, and adds the units that have a copy of it. */
void folded_index_search(const struct folded_index *index, struct query *query, unit_list *units);
