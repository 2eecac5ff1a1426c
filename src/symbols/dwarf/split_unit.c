#include "symbols/dwarf/split_unit.h"

#include "symbols/dwarf/die.h"
#include "symbols/dwarf/sections.h"
#include "symbols/elf/debug_file.h"
#include "symbols/elf/elf_image.h"

struct skeleton {
    Dwarf_Die *unit;
    Dwarf_Half version;
    uint64_t id;
};

struct buffer {
    char bytes[128];
    size_t size;
};

static void put(struct buffer *buffer, uint64_t value, unsigned size) {
    for (; size--; value >>= 8) buffer->bytes[buffer->size++] = (char)value;
}

static void put_leb128(struct buffer *buffer, unsigned value) {
    for (; value >= 0x80; value >>= 7) put(buffer, value | 0x80, 1);
    put(buffer, value, 1);
}

static void put_attribute(struct buffer *abbrev, unsigned name, unsigned form) {
    put_leb128(abbrev, name);
    put_leb128(abbrev, form);
}

/* dwarf_formudata would add the base to some of these, or look for their sections. */
static uint64_t section_offset(Dwarf_Die *unit, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word offset;
    if (!dwarf_attr(unit, name, &attribute)) return 0;
    if (attribute.form == DW_FORM_sec_offset) attribute.form = DW_FORM_data4;
    attribute.code = DW_AT_byte_size;
    return dwarf_formudata(&attribute, &offset) == 0 ? offset : 0;
}

/* What a split unit inherits, and the path to it. Before DWARF 5 this was a GNU extension. */
static void write_skeleton(const struct skeleton *skeleton, int fd, struct buffer *abbrev,
                           struct buffer *info) {
    bool is_gnu = skeleton->version < 5;
    unsigned addr_base = is_gnu ? DW_AT_GNU_addr_base : DW_AT_addr_base;
    Dwarf_Addr low = 0;
    dwarf_lowpc(skeleton->unit, &low);
    put(info, 0, 4); /* the length */
    put(info, skeleton->version, 2);
    if (!is_gnu) put(info, DW_UT_skeleton, 1), put(info, sizeof low, 1);
    put(info, 0, 4); /* where the abbreviations are */
    put(info, is_gnu ? sizeof low : skeleton->id, is_gnu ? 1 : 8);

    put(abbrev, 1, 1), put(info, 1, 1);
    put(abbrev, is_gnu ? DW_TAG_compile_unit : DW_TAG_skeleton_unit, 1);
    put(abbrev, DW_CHILDREN_no, 1);
    put_attribute(abbrev, DW_AT_low_pc, DW_FORM_addr);
    put(info, low, sizeof low);
    put_attribute(abbrev, addr_base, DW_FORM_sec_offset);
    put(info, section_offset(skeleton->unit, addr_base), 4);
    if (is_gnu) {
        put_attribute(abbrev, DW_AT_GNU_dwo_id, DW_FORM_data8);
        put(info, skeleton->id, 8);
        put_attribute(abbrev, DW_AT_GNU_ranges_base, DW_FORM_sec_offset);
        put(info, section_offset(skeleton->unit, DW_AT_GNU_ranges_base), 4);
    }
    put_attribute(abbrev, is_gnu ? DW_AT_GNU_dwo_name : DW_AT_dwo_name, DW_FORM_string);
    info->size += (size_t)snprintf(info->bytes + info->size, sizeof info->bytes - info->size,
                                   "/proc/self/fd/%d", fd) +
                  1;
    put(abbrev, 0, 3);
    info->bytes[0] = (char)(info->size - 4);
}

/* Points a section of the copy at the binary's own, which may be too large to copy for each unit.
 * Some versions of libdw ask for a section's raw data, and others for its converted data. */
static void borrow_section(Elf *copy, Dwarf_Die *unit, const char *name) {
    GElf_Shdr header;
    Elf_Scn *section = elf_file_section(&(struct elf_file){.elf = copy}, name, &header);
    Elf_Data *converted = elf_getdata(section, NULL);
    Elf_Data *forms[] = {converted, elf_rawdata(section, NULL)};
    struct cursor own = lines_section(unit, name + strlen(".debug_"));
    for (size_t i = 0; i < COUNT_OF(forms) && forms[i]; i++) {
        forms[i]->d_buf = (void *)own.at;
        forms[i]->d_size = (size_t)(own.end - own.at);
    }
}

static bool link_to(struct split_unit *split, const struct skeleton *skeleton,
                    const struct elf_file *dwo) {
    struct buffer abbrev = {0}, info = {0};
    write_skeleton(skeleton, dwo->fd, &abbrev, &info);
    const struct section_data pieces[] = {
        {".debug_info", info.bytes, info.size, info.size, 0},
        {".debug_abbrev", abbrev.bytes, abbrev.size, abbrev.size, 0},
        {".debug_addr", "", 1, 1, 0},
        {".debug_ranges", "", 1, 1, 0}};
    size_t size;
    split->image = elf_image_build(elf64_getehdr(dwo->elf), pieces, COUNT_OF(pieces), &size);
    Elf *elf = split->image ? elf_memory(split->image, size) : NULL;
    if (!elf) return false;
    borrow_section(elf, skeleton->unit, ".debug_addr");
    borrow_section(elf, skeleton->unit, ".debug_ranges");
    if (!(split->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL))) {
        elf_end(elf);
        return false;
    }
    Dwarf_CU *copy;
    Dwarf_Die root = {0};
    if (dwarf_get_units(split->dwarf, NULL, &copy, NULL, NULL, NULL, &root) != 0 || !root.addr)
        return false;
    split->root = root;
    return true;
}

static bool try_file(struct split_unit *split, const struct skeleton *skeleton,
                     const struct split_file *file) {
    struct elf_file *dwo = split_file_extract(file, skeleton->id);
    bool is_linked = dwo && link_to(split, skeleton, dwo);
    if (!is_linked) split_unit_close(split);
    elf_file_close(dwo);
    return is_linked;
}

struct split_unit split_unit_open(Dwarf_Die *unit, const struct split_file *package,
                                  const struct elf_file *debug) {
    struct skeleton skeleton = {.unit = unit};
    uint8_t type;
    Dwarf_Die root = {0};
    if (dwarf_cu_info(unit->cu, &skeleton.version, &type, NULL, &root, &skeleton.id, NULL, NULL) ||
        type != DW_UT_skeleton)
        return (struct split_unit){.root = *unit};
    struct split_unit split = {.root = root.addr ? root : *unit};
    if (root.addr || try_file(&split, &skeleton, package)) return split;
    const char *name = die_text(unit, skeleton.version < 5 ? DW_AT_GNU_dwo_name : DW_AT_dwo_name);
    struct split_file file = split_file_open(
        name ? debug_file_split(debug, die_text(unit, DW_AT_comp_dir), name) : NULL);
    try_file(&split, &skeleton, &file);
    split_file_close(&file);
    return split;
}

void split_unit_close(struct split_unit *split) {
    sections_end(split->dwarf);
    free(split->image);
    split->dwarf = NULL;
    split->image = NULL;
}
