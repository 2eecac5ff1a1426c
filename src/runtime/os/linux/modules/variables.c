#include "runtime/os/contents.h"

#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/linux/modules/symbol_file.h"

struct os_data_segment os_data_segment_at(os_module module, uintptr_t address) {
    const struct link_map *map = module;
    const ElfW(Phdr) *segment =
        segment_holding(segments_of(map, address), PT_LOAD, address - map->l_addr);
    if (!segment || !(segment->p_flags & PF_W)) return (struct os_data_segment){0};
    uintptr_t start = map->l_addr + segment->p_vaddr;
    uintptr_t end = start + segment->p_memsz;
    uintptr_t zeroed = smaller(round_up(start + segment->p_filesz, os_page_size()), end);
    return (struct os_data_segment){{start, end - start}, {zeroed, end - zeroed}};
}

bool os_each_variable(const char *path, const struct module_record *record, size_t least,
                      void (*visit)(void *context, struct address_range variable), void *context) {
    struct symbol_file file;
    if (!symbol_file_open(&file, path, record)) return false;
    ElfW(Shdr) table = file.symbols;
    ElfW(Sym) symbols[1024] = {0};
    for (size_t done = 0, size; done < table.sh_size; done += size) {
        size = smaller(table.sh_size - done, sizeof symbols);
        if (!symbol_file_read(&file, symbols, size, table.sh_offset + done)) break;
        for (const ElfW(Sym) *symbol = symbols; symbol < symbols + size / sizeof *symbol; symbol++)
            if (ELF64_ST_TYPE(symbol->st_info) == STT_OBJECT && symbol->st_shndx != SHN_UNDEF &&
                symbol->st_size >= least)
                visit(context, (struct address_range){symbol->st_value, symbol->st_size});
    }
    symbol_file_close(&file);
    return table.sh_type == SHT_SYMTAB;
}
