/* icf_index.h: the traces of a linker's identical code folding in an ELF file. See icf.h. */
#pragma once
#include <elfutils/libdw.h>

#include "symbols/elf/elf_file.h"
#include "symbols/object.h"

enum icf_linker_kind {
    LINKER_NEVER_FOLDS,
    LINKER_KEEPS_SYMBOLS, /* lld and mold */
    LINKER_DROPS_SYMBOLS, /* gold, for a local function; but its ranges stay */
};

/* `file` may be NULL. */
enum icf_linker_kind icf_linker(const struct elf_file *file);

struct icf_sequence {
    uint64_t low, high, unit;
    uint32_t first_line;
};

/* The sequences of all the line tables, where every folded function has one. Zeros are unbuilt. */
struct icf_index {
    VEC(struct icf_sequence) sequences;
    bool is_built;
};

void icf_index_build(struct icf_index *index, Dwarf *dwarf);
/* If the query's code may be shared, marks it so, and adds the units that have a copy of it. */
void icf_index_search(const struct icf_index *index, struct query *query, unit_list *units);
