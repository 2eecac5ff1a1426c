/* outline.h: a function's inlined calls and call sites, in tree order. lld and mold erase the
 * addresses of a function that they fold. Where its outline has the shape of the one that was kept,
 * an address has the same place in both. */
#pragma once
#include "symbols/dwarf/die.h"

struct outline_item {
    Dwarf_Die die;
    uint32_t parent; /* the inlined call that holds it, counted from 1; or 0 */
    bool is_inlined;
};

struct outline {
    VEC(struct outline_item) items;
    uint64_t shape;
    bool has_inlined;
};

struct outline outline_read(Dwarf_Die *function);
void outline_free(struct outline *outline);
/* For a function that has its addresses. */
struct outline_place outline_locate(const struct outline *outline, uint64_t address);
/* Adds the inlined frames and the callee to an answer that has the function's own frame. */
void outline_describe(const struct outline *outline, struct outline_place place,
                      struct die_reader *reader, struct answer *answer);
