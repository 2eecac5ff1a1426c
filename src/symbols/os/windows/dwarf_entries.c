/* dwarf_entries.c: libdw.h's tree of entries, and their attributes (DWARF 5, section 7.5). */
#include <dwarf.h>

#include "symbols/os/windows/dwarf_units.h"

struct reader {
    struct Dwarf_CU *unit;
    const struct abbreviation *kind; /* NULL for the entry that ends a list */
    struct cursor fields, values;
};

static struct reader begin(struct Dwarf_CU *unit, const void *entry) {
    struct reader reader = {.unit = unit, .values = {entry, unit->bytes.end}};
    uint64_t code = read_leb128(&reader.values, false);
    size_t count = unit->abbreviations.count;
    /* Compilers number them from 1, so the first guess is right. */
    for (size_t i = 0; code && !reader.kind && i < count; i++) {
        const struct abbreviation *kind = &unit->abbreviations.items[(code - 1 + i) % count];
        if (kind->code == code) reader.kind = kind;
    }
    if (reader.kind) reader.fields = reader.kind->fields;
    return reader;
}

/* 0 for a form that is not a number of fixed size. */
static unsigned size_of(const struct Dwarf_CU *unit, uint64_t form) {
    static const uint8_t sizes[] = {
        [DW_FORM_data1] = 1,   [DW_FORM_data2] = 2,  [DW_FORM_data4] = 4,    [DW_FORM_data8] = 8,
        [DW_FORM_ref1] = 1,    [DW_FORM_ref2] = 2,   [DW_FORM_ref4] = 4,     [DW_FORM_ref8] = 8,
        [DW_FORM_strx1] = 1,   [DW_FORM_strx2] = 2,  [DW_FORM_strx3] = 3,    [DW_FORM_strx4] = 4,
        [DW_FORM_addrx1] = 1,  [DW_FORM_addrx2] = 2, [DW_FORM_addrx3] = 3,   [DW_FORM_addrx4] = 4,
        [DW_FORM_flag] = 1,    [DW_FORM_addr] = 8,   [DW_FORM_ref_sig8] = 8, [DW_FORM_ref_sup4] = 4,
        [DW_FORM_ref_sup8] = 8};
    switch (form) {
    case DW_FORM_ref_addr: return unit->version == 2 ? DWARF_ADDRESS_SIZE : unit->offset_size;
    case DW_FORM_strp:
    case DW_FORM_line_strp:
    case DW_FORM_strp_sup:
    case DW_FORM_sec_offset: return unit->offset_size;
    default: return form < COUNT_OF(sizes) ? sizes[form] : 0;
    }
}

/* After a form that we do not know, nothing more of the unit can be read. */
static void read_value(struct reader *reader, Dwarf_Attribute *out) {
    struct cursor *values = &reader->values;
    unsigned size = size_of(reader->unit, out->form);
    switch (out->form) {
    case DW_FORM_string: out->text = read_string(values); break;
    case DW_FORM_implicit_const: out->value = read_leb128(&reader->fields, true); break;
    case DW_FORM_flag_present: out->value = 1; break;
    case DW_FORM_sdata:
    case DW_FORM_udata:
    case DW_FORM_ref_udata:
    case DW_FORM_strx:
    case DW_FORM_addrx:
    case DW_FORM_loclistx:
    case DW_FORM_rnglistx: out->value = read_leb128(values, out->form == DW_FORM_sdata); break;
    case DW_FORM_data16: take(values, 16); break;
    case DW_FORM_block1: take(values, read_fixed(values, 1)); break;
    case DW_FORM_block2: take(values, read_fixed(values, 2)); break;
    case DW_FORM_block4: take(values, read_fixed(values, 4)); break;
    case DW_FORM_block:
    case DW_FORM_exprloc: take(values, read_leb128(values, false)); break;
    default:
        out->value = read_fixed(values, size);
        if (!size) values->at = values->end;
    }
}

/* Reads on to the attribute of that name, or else to the entry's end. */
static bool find(struct reader *reader, uint64_t wanted, Dwarf_Attribute *out) {
    for (uint64_t name; (name = read_leb128(&reader->fields, false));) {
        *out = (Dwarf_Attribute){.form = read_leb128(&reader->fields, false), .cu = reader->unit};
        if (out->form == DW_FORM_indirect) out->form = read_leb128(&reader->values, false);
        read_value(reader, out);
        if (name == wanted) return true;
    }
    return false;
}

Dwarf_Attribute *dwarf_attr(Dwarf_Die *die, unsigned name, Dwarf_Attribute *out) {
    struct reader reader = begin(die->cu, die->addr);
    return find(&reader, name, out) ? out : NULL;
}

int dwarf_tag(Dwarf_Die *die) {
    const struct abbreviation *kind = begin(die->cu, die->addr).kind;
    return kind ? kind->tag : 0;
}

static int arrive(struct Dwarf_CU *unit, const void *entry, Dwarf_Die *out) {
    if (!begin(unit, entry).kind) return 1;
    *out = (Dwarf_Die){entry, unit};
    return 0;
}

int dwarf_child(Dwarf_Die *die, Dwarf_Die *child) {
    struct reader reader = begin(die->cu, die->addr);
    if (!reader.kind || !reader.kind->has_children) return 1;
    find(&reader, 0, &(Dwarf_Attribute){0});
    return arrive(die->cu, reader.values.at, child);
}

int dwarf_siblingof(Dwarf_Die *die, Dwarf_Die *sibling) {
    struct Dwarf_CU *unit = die->cu;
    const uint8_t *at = die->addr;
    int64_t depth = 0;
    do {
        struct reader reader = begin(unit, at);
        Dwarf_Attribute link;
        Dwarf_Die next;
        if (!find(&reader, DW_AT_sibling, &link)) {
            depth += reader.kind ? reader.kind->has_children : -1;
            at = reader.values.at;
        } else if (dwarf_formref_die(&link, &next) && next.cu == unit &&
                   (const uint8_t *)next.addr > at) {
            at = next.addr;
        } else {
            return 1;
        }
    } while (depth > 0 && at < unit->bytes.end);
    return arrive(unit, at, sibling);
}

Dwarf_Die *dwarf_diecu(Dwarf_Die *die, Dwarf_Die *root, const void *unused,
                       const void *unused_too) {
    (void)unused, (void)unused_too;
    *root = die->cu->root;
    return root;
}

int dwarf_srclang(Dwarf_Die *root) {
    Dwarf_Attribute language;
    return dwarf_attr(root, DW_AT_language, &language) ? (int)language.value : -1;
}

const char *dwarf_formstring(Dwarf_Attribute *attribute) {
    if (!attribute) return NULL;
    const struct Dwarf_CU *unit = attribute->cu;
    uint64_t form = attribute->form;
    uint64_t offset = attribute->value;
    if (form == DW_FORM_strx || (form >= DW_FORM_strx1 && form <= DW_FORM_strx4))
        offset = cursor_entry(unit->dwarf->string_offsets, unit->string_offsets_at, offset,
                              unit->offset_size);
    else if (form != DW_FORM_strp && form != DW_FORM_line_strp)
        return attribute->text;
    struct cursor text = cursor_from(
        form == DW_FORM_line_strp ? unit->dwarf->line_strings : unit->dwarf->strings, offset);
    return read_string(&text);
}

int dwarf_formudata(Dwarf_Attribute *attribute, Dwarf_Word *number) {
    if (attribute) *number = attribute->value;
    return attribute ? 0 : -1;
}

static int locate_in_unit(const void *place, const void *unit) {
    const struct cursor *bytes = &((const struct Dwarf_CU *)unit)->bytes;
    return (const uint8_t *)place < bytes->at ? -1 : (const uint8_t *)place >= bytes->end;
}

Dwarf_Die *dwarf_formref_die(Dwarf_Attribute *attribute, Dwarf_Die *out) {
    if (!attribute || attribute->form < DW_FORM_ref_addr || attribute->form > DW_FORM_ref_udata)
        return NULL;
    struct Dwarf_CU *unit = attribute->cu;
    const struct Dwarf *dwarf = unit->dwarf;
    bool is_global = attribute->form == DW_FORM_ref_addr;
    struct cursor target = cursor_from(is_global ? dwarf->info : unit->bytes, attribute->value);
    if (is_global)
        unit = bsearch(target.at, dwarf->units.items, dwarf->units.count, sizeof *unit,
                       locate_in_unit);
    if (!unit || target.at == target.end) return NULL;
    *out = (Dwarf_Die){target.at, unit};
    return out;
}
