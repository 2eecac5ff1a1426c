#include "symbols/dwarf/element_size.h"

#include "base/text.h"

enum { MAX_TYPE_DEPTH = 16, POINTER_SIZE = 8 };

static const char *const cpp_containers[] = {"std::vector<", "std::__1::vector<",
                                             "std::__cxx1998::vector<", NULL};
static const char *const rust_containers[] = {"alloc::vec::Vec<", "alloc::raw_vec::RawVec<",
                                              "alloc::collections::vec_deque::VecDeque<",
                                              "hashbrown::raw::RawTable<", NULL};

static bool starts_with_any(const char *text, const char *const *starts) {
    while (*starts && !text_starts(text, *starts)) starts++;
    return *starts != NULL;
}

/* These three replace `die` with what they find. */
static bool to_child(Dwarf_Die *die, int tag) {
    Dwarf_Die child;
    if (dwarf_child(die, &child) != 0) return false;
    while (dwarf_tag(&child) != tag)
        if (dwarf_siblingof(&child, &child) != 0) return false;
    *die = child;
    return true;
}

/* Passes over typedefs and qualifiers, and the stubs that stand for type units. */
static bool to_type(Dwarf_Die *die) {
    for (int i = 0; i < MAX_TYPE_DEPTH; i++) {
        Dwarf_Die type;
        if (!die_follow(die, DW_AT_type, &type)) return false;
        if (!die_follow(&type, DW_AT_signature, die)) *die = type;
        int tag = dwarf_tag(die);
        if (tag != DW_TAG_typedef && tag != DW_TAG_const_type && tag != DW_TAG_volatile_type)
            return true;
    }
    return false;
}

static bool to_class(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    bool has_this =
        to_child(die, DW_TAG_formal_parameter) && dwarf_attr(die, DW_AT_artificial, &attribute);
    return has_this && to_type(die) && dwarf_tag(die) == DW_TAG_pointer_type && to_type(die);
}

static uint32_t size_of(Dwarf_Die type) {
    uint64_t copies = 1;
    for (int i = 0; i < MAX_TYPE_DEPTH; i++) {
        uint64_t size = die_number(&type, DW_AT_byte_size);
        if (!size && dwarf_tag(&type) == DW_TAG_pointer_type) size = POINTER_SIZE;
        if (size) return size <= UINT32_MAX / copies ? (uint32_t)(size * copies) : 0;
        Dwarf_Die range = type;
        if (dwarf_tag(&type) != DW_TAG_array_type || !to_child(&range, DW_TAG_subrange_type)) break;
        uint64_t count = die_number(&range, DW_AT_count);
        if (!count || count > UINT32_MAX / copies || !to_type(&type)) break;
        copies *= count;
    }
    return 0;
}

uint32_t die_element_size(Dwarf_Die *function, const char *name) {
    if (!name) return 0;
    bool is_cpp = starts_with_any(name, cpp_containers);
    if (!is_cpp && !starts_with_any(name + (*name == '<'), rust_containers)) return 0;
    /* Rust lists a type's parameters with each method. C++ lists them with the class of `this`. */
    Dwarf_Die die = die_declaration(*function);
    if (is_cpp && !to_class(&die)) return 0;
    return to_child(&die, DW_TAG_template_type_parameter) && to_type(&die) ? size_of(die) : 0;
}
