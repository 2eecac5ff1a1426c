#include "symbols/symtab.h"

#include "base/text.h"

enum { STUB_SIZE = 16, LONGEST_ARM_STUB = 6 };
#define ARM_LANDING_PAD 0xd503245fU /* bti c */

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

static const char *relocated_name(const struct elf_file *file, const GElf_Rela *relocation) {
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *symbols = elf_getdata(elf_file_section(file, ".dynsym", &header), NULL);
    if (!symbols || !gelf_getsym(symbols, (int)GELF_R_SYM(relocation->r_info), &symbol))
        return NULL;
    return symbol.st_name ? elf_strptr(file->elf, header.sh_link, symbol.st_name) : NULL;
}

static const char *name_of_slot(const struct elf_file *file, uint64_t slot) {
    static const char *const tables[] = {".rela.plt", ".rela.dyn"};
    for (size_t table = 0; table < COUNT_OF(tables); table++) {
        GElf_Shdr header;
        GElf_Rela relocation;
        Elf_Data *data = elf_getdata(elf_file_section(file, tables[table], &header), NULL);
        for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
            if (relocation.r_offset == slot) return relocated_name(file, &relocation);
    }
    return NULL;
}

/* An x86-64 stub is `jmp *slot(%rip)`, perhaps after endbr64 and a bnd prefix. */
static const char *name_by_jump(const struct elf_file *file, Elf_Scn *section,
                                const GElf_Shdr *header, uint64_t offset) {
    const Elf_Data *code = elf_getdata(section, NULL);
    offset -= offset % (header->sh_entsize == STUB_SIZE / 2 ? STUB_SIZE / 2 : STUB_SIZE);
    if (!code || !code->d_buf || offset >= code->d_size) return NULL;
    const char *stub = (const char *)code->d_buf + offset;
    size_t room = code->d_size - offset;
    size_t at = room > 4 && memcmp(stub, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    at += stub[at] == '\xf2';
    int32_t distance;
    size_t end = at + 2 + sizeof distance;
    if (end > room || memcmp(stub + at, "\xff\x25", 2) != 0) return NULL;
    memcpy(&distance, stub + at + 2, sizeof distance);
    return name_of_slot(file, header->sh_addr + offset + end + (uint64_t)distance);
}

/* An aarch64 stub is `adrp x16, PAGE; ldr x17, [x16, OFFSET]` and up to four more instructions,
 * of which a landing pad would come first. */
static const char *name_by_load(const struct elf_file *file, Elf_Scn *section,
                                const GElf_Shdr *header, uint64_t offset) {
    const Elf_Data *code = elf_getdata(section, NULL);
    uint32_t pair[2];
    uint64_t at = offset - offset % sizeof *pair;
    if (!code || !code->d_buf || at + sizeof *pair > code->d_size) return NULL;
    memcpy(pair, (const char *)code->d_buf + at, sizeof *pair);
    if (pair[0] == ARM_LANDING_PAD) at += sizeof *pair;
    for (int back = 0; back < LONGEST_ARM_STUB; back++, at -= sizeof *pair) {
        if (at > code->d_size || code->d_size - at < sizeof pair) continue;
        memcpy(pair, (const char *)code->d_buf + at, sizeof pair);
        if ((pair[0] & 0x9f00001f) != 0x90000010 || (pair[1] & 0xffc003ff) != 0xf9400211) continue;
        uint64_t pages = (pair[0] >> 5 & 0x7ffff) << 2 | (pair[0] >> 29 & 3);
        uint64_t page = ((header->sh_addr + at) >> 12) + (pages ^ 1 << 20) - (1 << 20);
        return name_of_slot(file, page << 12 | (pair[1] >> 10 & 0xfff) * sizeof page);
    }
    return NULL;
}

void symtab_search_stubs(const struct elf_file *file, struct query *queries, size_t count) {
    GElf_Ehdr elf;
    GElf_Shdr header;
    const char *name;
    if (!file || !gelf_getehdr(file->elf, &elf)) return;
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, &header, &name));) {
        if (!text_starts(name, ".plt")) continue;
        for (size_t i = query_search(queries, count, header.sh_addr);
             i < count && queries[i].address - header.sh_addr < header.sh_size; i++) {
            uint64_t offset = queries[i].address - header.sh_addr;
            const char *target = elf.e_machine == EM_X86_64
                                     ? name_by_jump(file, section, &header, offset)
                                     : name_by_load(file, section, &header, offset);
            if (!target) continue;
            queries[i].symbol = target;
            queries[i].is_stub = true;
            queries[i].aliases.count = 0;
        }
    }
}
