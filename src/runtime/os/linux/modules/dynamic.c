#include "runtime/os/linux/modules/dynamic.h"

#include <string.h>
#include <sys/auxv.h>

#include "runtime/os/linux/linux.h"

enum { VERSION_HIDDEN = 0x8000 };

struct dynamic dynamic_read(uintptr_t bias, const ElfW(Dyn) * section) {
    struct dynamic dynamic = {.bias = bias};
    for (const ElfW(Dyn) *entry = section; entry && entry->d_tag != DT_NULL; entry++) {
        /* The loader relocates these in place, except where the section is read-only. */
        uintptr_t value = entry->d_un.d_ptr;
        void *pointer = (void *)(value < bias ? value + bias : value);
        switch (entry->d_tag) {
        case DT_SYMTAB: dynamic.symbols = pointer; break;
        case DT_STRTAB: dynamic.strings = pointer; break;
        case DT_VERSYM: dynamic.versions = pointer; break;
        case DT_GNU_HASH: dynamic.gnu_hash = pointer; break;
        case DT_HASH: dynamic.sysv_hash = pointer; break;
        case DT_RELA: dynamic.relocations[0].items = pointer; break;
        case DT_RELASZ: dynamic.relocations[0].count = value / sizeof(ElfW(Rela)); break;
        case DT_RELACOUNT: dynamic.relative_count = value; break;
        case DT_JMPREL: dynamic.relocations[1].items = pointer; break;
        case DT_PLTRELSZ: dynamic.relocations[1].count = value / sizeof(ElfW(Rela)); break;
        default: break;
        }
    }
    return dynamic;
}

struct dynamic dynamic_of(const struct link_map *module) {
    return dynamic_read(module->l_addr, module->l_ld);
}

struct gnu_hash {
    uint32_t bucket_count, first_symbol;
    const uint32_t *buckets, *chains; /* the last entry of a chain is odd */
};

static struct gnu_hash gnu_hash_of(const uint32_t *words) {
    const uint32_t *buckets = words + 4 + words[2] * (sizeof(ElfW(Addr)) / sizeof *words);
    return (struct gnu_hash){words[0], words[1], buckets, buckets + words[0]};
}

size_t dynamic_symbol_count(const struct dynamic *dynamic) {
    if (dynamic->sysv_hash) return dynamic->sysv_hash[1];
    if (!dynamic->gnu_hash) return 0;
    struct gnu_hash table = gnu_hash_of(dynamic->gnu_hash);
    size_t last = 0;
    for (uint32_t i = 0; i < table.bucket_count; i++) last = larger(last, table.buckets[i]);
    if (last < table.first_symbol) return table.first_symbol;
    while (!(table.chains[last - table.first_symbol] & 1)) last++;
    return last + 1;
}

static bool is_import_of(const struct dynamic *dynamic, size_t index, const char *name) {
    const ElfW(Sym) *symbol = &dynamic->symbols[index];
    return symbol->st_shndx == SHN_UNDEF && strcmp(dynamic->strings + symbol->st_name, name) == 0;
}

/* Imports precede the hashed symbols. A table that hashes none may not say where those start. */
bool dynamic_imports(const struct dynamic *dynamic, const char *name) {
    size_t count = dynamic->gnu_hash ? gnu_hash_of(dynamic->gnu_hash).first_symbol
                                     : dynamic_symbol_count(dynamic);
    for (size_t i = 1; i < count; i++)
        if (is_import_of(dynamic, i, name)) return true;
    for (size_t table = 0; count <= 1 && table < COUNT_OF(dynamic->relocations); table++)
        for (size_t i = 0; i < dynamic->relocations[table].count; i++)
            if (is_import_of(dynamic, ELF64_R_SYM(dynamic->relocations[table].items[i].r_info),
                             name))
                return true;
    return false;
}

bool dynamic_is_function(const ElfW(Sym) * symbol) {
    int type = ELF64_ST_TYPE(symbol->st_info);
    return symbol->st_shndx != SHN_UNDEF && (type == STT_FUNC || type == STT_GNU_IFUNC);
}

static bool defines(const struct dynamic *dynamic, size_t index, const char *name,
                    uintptr_t value) {
    const ElfW(Sym) *symbol = &dynamic->symbols[index];
    bool is_default = !(dynamic->versions && dynamic->versions[index] & VERSION_HIDDEN);
    return dynamic_is_function(symbol) && symbol->st_value &&
           (value ? symbol->st_value == value : is_default) &&
           strcmp(dynamic->strings + symbol->st_name, name) == 0;
}

ElfW(Sym) * dynamic_find(const struct dynamic *dynamic, const char *name) {
    return dynamic_find_at(dynamic, name, 0);
}

ElfW(Sym) * dynamic_find_at(const struct dynamic *dynamic, const char *name, uintptr_t value) {
    if (!dynamic->gnu_hash) {
        for (size_t i = 0, count = dynamic_symbol_count(dynamic); i < count; i++)
            if (defines(dynamic, i, name, value)) return &dynamic->symbols[i];
        return NULL;
    }
    struct gnu_hash table = gnu_hash_of(dynamic->gnu_hash);
    if (!table.bucket_count) return NULL;
    uint32_t hash = 5381;
    for (const char *at = name; *at; at++) hash = hash * 33 + (unsigned char)*at;
    for (size_t i = table.buckets[hash % table.bucket_count]; i; i++) {
        uint32_t link = table.chains[i - table.first_symbol];
        if ((link | 1) == (hash | 1) && defines(dynamic, i, name, value))
            return &dynamic->symbols[i];
        if (link & 1) break;
    }
    return NULL;
}

void *dynamic_address(const struct dynamic *dynamic, const ElfW(Sym) * symbol) {
    uintptr_t address = dynamic->bias + symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_GNU_IFUNC) return (void *)address;
    return ((void *(*)(unsigned long))address)(getauxval(AT_HWCAP));
}

const ElfW(Phdr) * segment_holding(struct segments segments, uint32_t type, uintptr_t address) {
    for (size_t i = 0; i < segments.count; i++) {
        const ElfW(Phdr) *segment = &segments.items[i];
        if (segment->p_type == type && address - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}
