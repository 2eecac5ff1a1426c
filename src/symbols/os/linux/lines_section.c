#include "symbols/dwarf/lines.h"
#include "symbols/elf/elf_file.h"

/* libdw has by now unpacked a section with the old kind of compression, but not renamed it. */
struct cursor lines_section(Dwarf_Die *unit, const char *name) {
    static const char *const prefixes[] = {".debug_", ".zdebug_"};
    const struct elf_file file = {.elf = dwarf_getelf(dwarf_cu_getdwarf(unit->cu))};
    Elf_Scn *section = NULL;
    for (size_t i = 0; !section && i < COUNT_OF(prefixes); i++) {
        GElf_Shdr header;
        char whole[32];
        snprintf(whole, sizeof whole, "%s%s", prefixes[i], name);
        section = elf_file_section(&file, whole, &header);
    }
    const Elf_Data *data = elf_getdata(section, NULL);
    if (!data || !data->d_buf) return (struct cursor){0};
    return (struct cursor){data->d_buf, (const uint8_t *)data->d_buf + data->d_size};
}
