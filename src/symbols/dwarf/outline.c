#include "symbols/dwarf/outline.h"

#include "format/hash.h"

static void read_scope(struct outline *outline, Dwarf_Die *scope, uint32_t parent, int depth) {
    Dwarf_Die die;
    if (depth > MAX_NESTING || dwarf_child(scope, &die) != 0) return;
    do {
        int tag = dwarf_tag(&die);
        bool is_inlined = tag == DW_TAG_inlined_subroutine;
        if (tag_is_block(tag)) read_scope(outline, &die, parent, depth + 1);
        if (!is_inlined && !tag_is_call_site(tag)) continue;
        VEC_PUSH(outline->items, (struct outline_item){die, parent, is_inlined});
        uint32_t link = parent << 1 | is_inlined;
        outline->shape = bytes_hash(outline->shape, &link, sizeof link);
        outline->has_inlined |= is_inlined;
        if (is_inlined) read_scope(outline, &die, (uint32_t)outline->items.count, depth + 1);
    } while (dwarf_siblingof(&die, &die) == 0);
}

struct outline outline_read(Dwarf_Die *function) {
    struct outline outline = {.shape = HASH_START};
    read_scope(&outline, function, 0, 0);
    return outline;
}

void outline_free(struct outline *outline) { VEC_FREE(outline->items); }

static bool covers(Dwarf_Die *die, uint64_t address) {
    Dwarf_Addr base, low, high;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &low, &high)) > 0;)
        if (low && low <= address && address < high) return true;
    return false;
}

struct outline_place outline_locate(const struct outline *outline, uint64_t address) {
    struct outline_place place = {.shape = outline->shape};
    for (uint32_t i = 0; i < outline->items.count; i++) {
        struct outline_item *item = &outline->items.items[i];
        if (!item->is_inlined && die_call_address(&item->die) == address) place.call = i + 1;
        if (item->is_inlined && item->parent == place.inlined && covers(&item->die, address))
            place.inlined = i + 1;
    }
    return place;
}

static void add_inlined(const struct outline *outline, uint32_t number, struct die_reader *reader,
                        struct answer *answer) {
    if (!number || number > outline->items.count) return;
    struct outline_item *item = &outline->items.items[number - 1];
    add_inlined(outline, item->parent, reader, answer);
    die_add_inlined(reader, answer, &item->die);
}

void outline_describe(const struct outline *outline, struct outline_place place,
                      struct die_reader *reader, struct answer *answer) {
    add_inlined(outline, place.inlined, reader, answer);
    if (place.call && place.call <= outline->items.count)
        answer->callee = die_callee(reader, &outline->items.items[place.call - 1].die);
}
