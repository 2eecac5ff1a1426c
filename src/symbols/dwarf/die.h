/* die.h: what a unit's debugging information entries (DIEs) say of functions, files and calls. */
#pragma once
#include <dwarf.h>

#include "symbols/dwarf/lines.h"
#include "symbols/strings.h"

enum { MAX_NESTING = 512 };

struct die_reader {
    Dwarf_Die *unit;
    int language;
    struct lines lines;
    struct interned *strings;
    VEC(const char *) cached;
    struct idmap cached_by_address; /* of an entry, or of a file in `lines` */
};

/* The arguments are those of a unit_search. */
struct die_reader die_reader_begin(Dwarf_Die *unit, Dwarf_Die *root, const struct query *queries,
                                   size_t count, struct interned *strings);
void die_reader_end(struct die_reader *reader);

/* The entry that one of its own attributes refers to. */
bool die_follow(Dwarf_Die *die, unsigned name, Dwarf_Die *target);
/* The end of its chain of abstract origins and declarations. */
Dwarf_Die die_declaration(Dwarf_Die die);
/* An attribute of the entry, or else of its abstract origin or declaration; NULL or 0 if none. */
const char *die_text(Dwarf_Die *die, unsigned name);
uint64_t die_number(Dwarf_Die *die, unsigned name);
const char *die_linkage_name(Dwarf_Die *die);
bool die_reader_is_fortran(const struct die_reader *reader);

/* These give interned strings, or NULL. */
const char *die_function_name(struct die_reader *reader, Dwarf_Die *die);
const char *die_callee(struct die_reader *reader, Dwarf_Die *call_site);
/* An address inside a call site's instruction, as a frame has it; 0 if unknown. */
uint64_t die_call_address(Dwarf_Die *call_site);

/* Puts the frame at a line of one of the unit's files. */
void die_place_frame(struct die_reader *reader, struct source_frame *frame, size_t file,
                     uint32_t line);
/* Puts the answer's last frame where an inlined call is made, and adds a frame for that call. */
void die_add_inlined(struct die_reader *reader, struct answer *answer, Dwarf_Die *call);

static inline bool tag_is_block(int tag) {
    return tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
}

static inline bool tag_is_call_site(int tag) {
    return tag == DW_TAG_call_site || tag == DW_TAG_GNU_call_site;
}
