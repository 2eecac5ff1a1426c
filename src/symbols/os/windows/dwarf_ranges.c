/* dwarf_ranges.c: the addresses that an entry covers (DWARF 5, section 2.17). */
#include <dwarf.h>

#include "symbols/os/windows/dwarf_units.h"

/* dwarf_ranges goes on from IN_LIST plus an offset in the section of lists. */
enum { FINISHED = 1, IN_LIST };

struct range {
    uint64_t base, low, high;
};

static uint64_t indexed_address(const struct Dwarf_CU *unit, uint64_t index) {
    return cursor_entry(unit->dwarf->addresses, unit->addresses_at, index, DWARF_ADDRESS_SIZE);
}

static bool is_indexed(uint64_t form) { return form == DW_FORM_addrx || form >= DW_FORM_addrx1; }

uint64_t dwarf_address_of(const Dwarf_Attribute *attribute) {
    return is_indexed(attribute->form) ? indexed_address(attribute->cu, attribute->value)
                                       : attribute->value;
}

int dwarf_formaddr(Dwarf_Attribute *attribute, Dwarf_Addr *address) {
    if (attribute) *address = dwarf_address_of(attribute);
    return attribute ? 0 : -1;
}

static bool read_old_range(struct cursor *list, struct range *range) {
    for (;;) {
        uint64_t low = read_fixed(list, DWARF_ADDRESS_SIZE);
        uint64_t high = read_fixed(list, DWARF_ADDRESS_SIZE);
        range->low = range->base + low;
        range->high = range->base + high;
        if (low != UINT64_MAX) return low || high;
        range->base = high;
    }
}

static uint64_t read_address(const struct Dwarf_CU *unit, struct cursor *list, uint64_t kind) {
    return kind <= DW_RLE_startx_length ? indexed_address(unit, read_leb128(list, false))
                                        : read_fixed(list, DWARF_ADDRESS_SIZE);
}

static bool read_range(const struct Dwarf_CU *unit, struct cursor *list, struct range *range) {
    for (;;) {
        uint64_t kind = read_fixed(list, 1);
        switch (kind) {
        case DW_RLE_base_addressx:
        case DW_RLE_base_address: range->base = read_address(unit, list, kind); break;
        case DW_RLE_offset_pair:
            range->low = range->base + read_leb128(list, false);
            range->high = range->base + read_leb128(list, false);
            return true;
        case DW_RLE_startx_endx:
        case DW_RLE_start_end:
            range->low = read_address(unit, list, kind);
            range->high = read_address(unit, list, kind);
            return true;
        case DW_RLE_startx_length:
        case DW_RLE_start_length:
            range->low = read_address(unit, list, kind);
            range->high = range->low + read_leb128(list, false);
            return true;
        default: return false;
        }
    }
}

static ptrdiff_t next_in_list(const struct Dwarf_CU *unit, uint64_t offset, struct range *range) {
    struct cursor lists = unit->version < 5 ? unit->dwarf->ranges : unit->dwarf->range_lists;
    struct cursor list = cursor_from(lists, offset);
    bool found = unit->version < 5 ? read_old_range(&list, range) : read_range(unit, &list, range);
    return found ? IN_LIST + (list.at - lists.at) : 0;
}

static ptrdiff_t first_range(Dwarf_Die *die, struct range *range) {
    const struct Dwarf_CU *unit = die->cu;
    Dwarf_Attribute first, last;
    if (dwarf_attr(die, DW_AT_low_pc, &first) && dwarf_attr(die, DW_AT_high_pc, &last)) {
        bool is_length = last.form != DW_FORM_addr && !is_indexed(last.form);
        range->low = dwarf_address_of(&first);
        range->high = is_length ? range->low + last.value : dwarf_address_of(&last);
        return FINISHED;
    }
    if (!dwarf_attr(die, DW_AT_ranges, &first)) return 0;
    uint64_t offset = first.value;
    if (first.form == DW_FORM_rnglistx)
        offset = unit->range_lists_at + cursor_entry(unit->dwarf->range_lists, unit->range_lists_at,
                                                     offset, unit->offset_size);
    return next_in_list(unit, offset, range);
}

ptrdiff_t dwarf_ranges(Dwarf_Die *die, ptrdiff_t next, Dwarf_Addr *base, Dwarf_Addr *low,
                       Dwarf_Addr *high) {
    if (next == FINISHED) return 0;
    struct range range = {.base = next ? *base : die->cu->base_address};
    next =
        next ? next_in_list(die->cu, (uint64_t)next - IN_LIST, &range) : first_range(die, &range);
    *base = range.base;
    *low = range.low > die->cu->dwarf->image_base ? range.low : 0;
    *high = range.high;
    return next;
}
