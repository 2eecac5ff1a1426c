#include "runtime/os/linux/modules/symbol_file.h"

#include <string.h>
#include <sys/stat.h>

#include "runtime/os/linux/modules/dynamic.h"
#include "runtime/os/linux/syscall.h"

bool symbol_file_read(const struct symbol_file *file, void *out, size_t size, uint64_t offset) {
    if (file->fd < 0) return unlinked_file_read(&file->unlinked, out, size, offset);
    return SYSCALL(pread64, file->fd, out, size, offset) == (long)size;
}

static void find_tables(struct symbol_file *file) {
    ElfW(Shdr) sections[64];
    size_t size = sizeof *sections;
    ElfW(Ehdr) header = {0};
    if (!symbol_file_read(file, &header, sizeof header, 0) || header.e_shentsize != size) return;
    for (size_t done = 0, count; done < header.e_shnum; done += count) {
        count = smaller(header.e_shnum - done, COUNT_OF(sections));
        memset(sections, 0, sizeof sections);
        if (!symbol_file_read(file, sections, count * size, header.e_shoff + done * size)) break;
        for (size_t i = 0; i < count && file->symbols.sh_type != SHT_SYMTAB; i++)
            if (sections[i].sh_type == SHT_SYMTAB || sections[i].sh_type == SHT_DYNSYM)
                file->symbols = sections[i];
    }
    symbol_file_read(file, &file->names, size, header.e_shoff + file->symbols.sh_link * size);
}

static bool is_unchanged(long fd, const struct module_record *record) {
    struct stat status = {0};
    return SYSCALL(fstat, fd, &status) == 0 && (uint64_t)status.st_size == record->file_size &&
           (uint64_t)status.st_mtim.tv_sec == record->file_mtime_ns / 1000000000;
}

bool symbol_file_open_unchecked(struct symbol_file *file, const char *path) {
    *file = (struct symbol_file){.fd = open_to_read(path)};
    if (file->fd >= 0) find_tables(file);
    return file->fd >= 0;
}

bool symbol_file_open(struct symbol_file *file, const char *path,
                      const struct module_record *record) {
    *file = (struct symbol_file){.fd = record->flags & MODULE_NO_FILE ? -1 : open_to_read(path)};
    if (file->fd < 0) return false;
    if (!is_unchanged(file->fd, record)) {
        symbol_file_close(file);
        return false;
    }
    find_tables(file);
    return true;
}

static bool open_unlinked(struct symbol_file *file, const struct os_module_facts *facts) {
    *file = (struct symbol_file){.fd = -1};
    if (!unlinked_file_open(&file->unlinked, facts)) return false;
    find_tables(file);
    return true;
}

void symbol_file_close(struct symbol_file *file) {
    if (file->fd >= 0) SYSCALL(close, file->fd);
    unlinked_file_close(&file->unlinked);
}

static void visit_functions(const struct symbol_file *file, char *memory,
                            os_function_visitor *visit, void *context) {
    const ElfW(Sym) *symbols = (const void *)memory;
    char *names = memory + file->symbols.sh_size;
    if (!symbol_file_read(file, memory, file->symbols.sh_size, file->symbols.sh_offset) ||
        !symbol_file_read(file, names, file->names.sh_size, file->names.sh_offset))
        return;
    for (const ElfW(Sym) *symbol = symbols; (const char *)(symbol + 1) <= names; symbol++)
        if (dynamic_is_function(symbol) && symbol->st_size && symbol->st_name < file->names.sh_size)
            visit(context, names + symbol->st_name, symbol->st_value, symbol->st_size);
}

size_t os_file_each_function(const struct os_module_facts *facts, size_t most,
                             os_function_visitor *visit, void *context) {
    struct symbol_file file;
    if (!symbol_file_open(&file, facts->path, &facts->record) && !open_unlinked(&file, facts))
        return 0;
    size_t size = smaller(file.symbols.sh_size, most) + smaller(file.names.sh_size, most);
    char *memory = size < most ? os_map(size + 1) : NULL; /* a last zero ends any name */
    if (memory) {
        visit_functions(&file, memory, visit, context);
        os_unmap(memory, size + 1);
    }
    symbol_file_close(&file);
    return memory ? size : 0;
}
