#include "symbols/elf/symtab.h"

#include "symbols/elf/elf_code.h"

/* Most symbols are near no query, and a binary search for each would be most of the work. So the
 * queries' span is cut into equal slices, each with the first query at or above its start. */
struct slices {
    uint64_t low, high;
    unsigned shift;
    uint32_t *firsts;
};

static struct slices slice_queries(const struct query *queries, size_t count) {
    enum { SLICES_PER_QUERY = 16 };
    struct slices slices = {.low = queries[0].address, .high = queries[count - 1].address};
    uint64_t span = slices.high - slices.low;
    while (span >> slices.shift > SLICES_PER_QUERY * count) slices.shift++;
    size_t last = (span >> slices.shift) + 1;
    slices.firsts = xcalloc(last + 1, sizeof *slices.firsts);
    for (size_t slice = 0, i = 0; slice <= last; slice++) {
        while (i < count && (queries[i].address - slices.low) >> slices.shift < slice) i++;
        slices.firsts[slice] = (uint32_t)i;
    }
    return slices;
}

/* As query_search, for an address that is not above them all. */
static size_t first_query(const struct slices *slices, const struct query *queries,
                          uint64_t address) {
    if (address <= slices->low) return 0;
    const uint32_t *first = &slices->firsts[(address - slices->low) >> slices->shift];
    return first[0] + query_search(queries + first[0], first[1] - first[0], address);
}

bool symtab_search(const struct elf_file *file, const char *table, struct query *queries,
                   size_t count) {
    GElf_Shdr header;
    Elf_Data *data = elf_getdata(elf_file_section(file, table, &header), NULL);
    if (!data || !count) return data != NULL;
    struct slices slices = slice_queries(queries, count);
    GElf_Sym entry;
    for (int i = 1; gelf_getsym(data, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);
        if (entry.st_shndx == SHN_UNDEF || entry.st_shndx == SHN_ABS ||
            entry.st_value > slices.high ||
            (type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_OBJECT && type != STT_NOTYPE))
            continue;
        /* Tested before the name is fetched, which leaves most of the string table unread. */
        size_t first = first_query(&slices, queries, entry.st_value);
        if (!symbol_covers(entry.st_value, entry.st_size, &queries[first])) continue;
        struct symbol symbol = {.name = elf_strptr(file->elf, header.sh_link, entry.st_name),
                                .address = entry.st_value,
                                .size = entry.st_size,
                                .is_data = type == STT_OBJECT,
                                .is_local = GELF_ST_BIND(entry.st_info) == STB_LOCAL,
                                .is_weak = GELF_ST_BIND(entry.st_info) == STB_WEAK};
        symbol_offer(&symbol, queries + first, count - first);
    }
    free(slices.firsts);
    return true;
}

void symtab_each_slot(const struct elf_file *file,
                      void (*visit)(void *context, uint64_t slot, const char *name),
                      void *context) {
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    GElf_Shdr symbols_header, header;
    Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &symbols_header), NULL);
    for (size_t table = 0; symbols && table < COUNT_OF(tables); table++) {
        GElf_Rela relocation;
        GElf_Sym symbol;
        Elf_Data *data = elf_getdata(elf_file_section(file, tables[table], &header), NULL);
        for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
            int index = (int)GELF_R_SYM(relocation.r_info);
            if (!index || !gelf_getsym(symbols, index, &symbol) || !symbol.st_name) continue;
            const char *name = elf_strptr(file->elf, symbols_header.sh_link, symbol.st_name);
            if (name) visit(context, relocation.r_offset, name);
        }
    }
}

struct stub {
    uint64_t slot;
    struct query *query;
};

typedef VEC(struct stub) stub_list;

static void name_stubs(void *stubs, uint64_t slot, const char *name) {
    VEC_EACH(stub, *(stub_list *)stubs) {
        if (stub->slot != slot) continue;
        stub->query->symbol = name;
        stub->query->is_stub = true;
        stub->query->aliases.count = 0;
    }
}

void symtab_search_stubs(const struct elf_file *file, struct query *queries, size_t count) {
    struct elf_code code = elf_code_find(file, ".plt");
    stub_list stubs = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t slot = elf_code_stub_slot(&code, queries[i].address);
        if (slot) VEC_PUSH(stubs, (struct stub){slot, &queries[i]});
    }
    if (stubs.count) symtab_each_slot(file, name_stubs, &stubs);
    VEC_FREE(stubs);
    VEC_FREE(code.sections);
}
