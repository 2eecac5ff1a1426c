#include "symbols/dwarf/sections.h"

#include "base/alloc.h"
#include "symbols/elf/elf_image.h"

static const char *const needed[] = {
    ".debug_info", ".debug_abbrev", ".debug_line",     ".debug_line_str",    ".debug_str",
    ".debug_addr", ".debug_ranges", ".debug_rnglists", ".debug_str_offsets", ".gnu_debugaltlink"};

bool sections_exist(const struct elf_file *file) {
    GElf_Shdr header;
    return elf_file_section(file, ".debug_info", &header) ||
           elf_file_section(file, ".zdebug_info", &header);
}

bool sections_are_compressed(const struct elf_file *file) {
    GElf_Shdr header;
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        if (elf_file_section(file, needed[i], &header) && header.sh_flags & SHF_COMPRESSED)
            return true;
    return false;
}

static void unpack(struct sections *sections, const Elf64_Ehdr *original) {
    struct section_data pieces[COUNT_OF(needed)];
    for (size_t i = 0; i < COUNT_OF(needed); i++)
        pieces[i] = section_data_find(sections->file, needed[i]);
    sections->unpacked = elf_image_build(original, pieces, COUNT_OF(pieces), &sections->size);
}

struct sections sections_load(const struct elf_file *file) {
    struct sections sections = {.file = file};
    const Elf64_Ehdr *header = file ? elf64_getehdr(file->elf) : NULL;
    if (header && header->e_ident[EI_DATA] == ELFDATA2LSB && sections_are_compressed(file))
        unpack(&sections, header);
    return sections;
}

void sections_free(struct sections *sections) {
    free(sections->unpacked);
    *sections = (struct sections){0};
}

Dwarf *sections_begin(const struct sections *sections) {
    if (!sections->file) return NULL;
    Elf *elf = sections->unpacked ? elf_memory(sections->unpacked, sections->size)
                                  : elf_begin(sections->file->fd, ELF_C_READ_MMAP, NULL);
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
    if (!dwarf) elf_end(elf);
    return dwarf;
}

void sections_end(Dwarf *dwarf) {
    if (!dwarf) return;
    Elf *elf = dwarf_getelf(dwarf);
    dwarf_end(dwarf);
    elf_end(elf);
}
