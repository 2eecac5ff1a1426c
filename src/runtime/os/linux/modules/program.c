#include "runtime/os/modules.h"

#include <string.h>
#include <sys/auxv.h>

#include "runtime/os/linux/libc.h"
#include "runtime/os/linux/linux.h"
#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/linux/modules/symbol_file.h"

enum { PIECE_SIZE = 24 << 10 };

/* An address from any other file would be a jump into the unknown. */
static bool is_loaded_from(const struct symbol_file *file, struct segments loaded) {
    ElfW(Ehdr) header = {0};
    if (!symbol_file_read(file, &header, sizeof header, 0) || header.e_phnum != loaded.count)
        return false;
    for (size_t i = 0; i < loaded.count; i++) {
        ElfW(Phdr) segment = {0};
        if (!symbol_file_read(file, &segment, sizeof segment,
                              header.e_phoff + i * sizeof segment) ||
            memcmp(&segment, &loaded.items[i], sizeof segment) != 0)
            return false;
    }
    return true;
}

/* The next offset in the string table, from `from` on, at which the name stands; or 0. The table
 * can take many megabytes, so this skips ahead as Horspool's search does. */
__attribute__((noinline)) static size_t find_name(const struct symbol_file *file, const char *name,
                                                  size_t from) {
    size_t size = strlen(name) + 1;
    if (size > UINT8_MAX) return 0;
    uint8_t skips[UINT8_MAX + 1], piece[PIECE_SIZE];
    memset(skips, (int)size, sizeof skips);
    for (size_t i = 0; i + 1 < size; i++) skips[(uint8_t)name[i]] = (uint8_t)(size - 1 - i);
    while (from + size <= file->names.sh_size) {
        size_t length = smaller(file->names.sh_size - from, sizeof piece), at = 0;
        if (!symbol_file_read(file, piece, length, file->names.sh_offset + from)) return 0;
        for (; at + size <= length; at += skips[piece[at + size - 1]])
            if (!piece[at + size - 1] && memcmp(piece + at, name, size) == 0) return from + at;
        from += at;
    }
    return 0;
}

/* Its file address, or 0. */
__attribute__((noinline)) static uintptr_t find_function(const struct symbol_file *file,
                                                         size_t name) {
    ElfW(Sym) symbols[PIECE_SIZE / sizeof(ElfW(Sym))] = {0};
    for (size_t done = 0, size; done < file->symbols.sh_size; done += size) {
        size = smaller(file->symbols.sh_size - done, sizeof symbols);
        if (!symbol_file_read(file, symbols, size, file->symbols.sh_offset + done)) break;
        for (const ElfW(Sym) *symbol = symbols; symbol < symbols + size / sizeof *symbol; symbol++)
            if (symbol->st_name == name && symbol->st_shndx != SHN_UNDEF &&
                ELF64_ST_TYPE(symbol->st_info) == STT_FUNC)
                return symbol->st_value;
    }
    return 0;
}

static void *unexported_function(const char *name) {
    const struct link_map *program = first_module();
    struct segments segments = segments_of(program, (uintptr_t)program->l_ld);
    /* Run as an argument of the loader, a program is not what the kernel calls the executable. */
    const char *path = getauxval(AT_BASE) ? "/proc/thread-self/exe" : os_arguments()[0];
    struct symbol_file file;
    if (!path || !symbol_file_open_unchecked(&file, path)) return NULL;
    uintptr_t address = 0;
    if (file.symbols.sh_type == SHT_SYMTAB)
        for (size_t at = 0; !address && (at = find_name(&file, name, at + 1));)
            address = find_function(&file, at);
    const ElfW(Phdr) *code = address ? segment_holding(segments, PT_LOAD, address) : NULL;
    bool is_usable = code && code->p_flags & PF_X && is_loaded_from(&file, segments);
    symbol_file_close(&file);
    return is_usable ? (void *)(program->l_addr + address) : NULL;
}

void *os_program_function(const char *name) {
    os_module module = module_first_defining(name);
    void *function = module == first_module() ? NULL : unexported_function(name);
    return function || !module ? function : os_module_function(module, name);
}
