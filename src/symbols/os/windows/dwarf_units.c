#include "symbols/os/windows/dwarf_units.h"

#include <dwarf.h>

#include "symbols/dwarf/lines.h"

struct cursor lines_section(Dwarf_Die *unit, const char *name) {
    char whole[32];
    snprintf(whole, sizeof whole, ".debug_%s", name);
    return pe_file_section(unit->cu->dwarf->file, whole);
}

static void read_abbreviations(struct Dwarf_CU *unit, struct cursor table) {
    for (struct abbreviation next; (next.code = read_leb128(&table, false));) {
        next.tag = (int)read_leb128(&table, false);
        next.has_children = read_fixed(&table, 1);
        next.fields = table;
        VEC_PUSH(unit->abbreviations, next);
        for (uint64_t name = 1; name;) {
            name = read_leb128(&table, false);
            if (read_leb128(&table, false) == DW_FORM_implicit_const) read_leb128(&table, true);
        }
    }
}

/* Passes over the unit. False for one of types, or of a kind that we cannot read. */
static bool read_header(struct Dwarf_CU *unit, struct cursor *info, struct cursor abbreviations) {
    const uint8_t *start = info->at;
    uint64_t length = read_fixed(info, 4);
    unit->offset_size = length == UINT32_MAX ? 8 : 4;
    if (unit->offset_size == 8) length = read_fixed(info, 8);
    struct cursor body = take(info, length);
    unit->bytes = (struct cursor){start, body.end};
    unit->version = (unsigned)read_fixed(&body, 2);
    uint64_t type = unit->version == 5 ? read_fixed(&body, 1) : DW_UT_compile;
    uint64_t address_size = unit->version == 5 ? read_fixed(&body, 1) : 0;
    take(&abbreviations, read_fixed(&body, unit->offset_size));
    if (unit->version < 5) address_size = read_fixed(&body, 1);
    unit->root.addr = body.at;
    if (unit->version < 2 || unit->version > 5 || type != DW_UT_compile ||
        address_size != DWARF_ADDRESS_SIZE)
        return false;
    read_abbreviations(unit, abbreviations);
    return true;
}

static void read_bases(struct Dwarf_CU *unit) {
    Dwarf_Die *root = &unit->root;
    Dwarf_Attribute field;
    root->cu = unit;
    dwarf_formudata(dwarf_attr(root, DW_AT_addr_base, &field), &unit->addresses_at);
    dwarf_formudata(dwarf_attr(root, DW_AT_str_offsets_base, &field), &unit->string_offsets_at);
    dwarf_formudata(dwarf_attr(root, DW_AT_rnglists_base, &field), &unit->range_lists_at);
    if (dwarf_attr(root, DW_AT_low_pc, &field)) unit->base_address = dwarf_address_of(&field);
}

void dwarf_units_read(struct Dwarf *dwarf, const struct pe_file *file) {
    *dwarf = (struct Dwarf){.file = file,
                            .image_base = file->optional.ImageBase,
                            .info = pe_file_section(file, ".debug_info"),
                            .strings = pe_file_section(file, ".debug_str"),
                            .line_strings = pe_file_section(file, ".debug_line_str"),
                            .string_offsets = pe_file_section(file, ".debug_str_offsets"),
                            .addresses = pe_file_section(file, ".debug_addr"),
                            .ranges = pe_file_section(file, ".debug_ranges"),
                            .range_lists = pe_file_section(file, ".debug_rnglists")};
    struct cursor abbreviations = pe_file_section(file, ".debug_abbrev");
    for (struct cursor info = dwarf->info; info.at < info.end;) {
        struct Dwarf_CU unit = {.dwarf = dwarf};
        if (read_header(&unit, &info, abbreviations)) VEC_PUSH(dwarf->units, unit);
    }
    VEC_EACH(unit, dwarf->units) read_bases(unit);
}

void dwarf_units_free(struct Dwarf *dwarf) {
    VEC_EACH(unit, dwarf->units) VEC_FREE(unit->abbreviations);
    VEC_FREE(dwarf->units);
}
