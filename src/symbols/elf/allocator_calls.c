#include "symbols/elf/allocator_calls.h"

#include "base/idmap.h"
#include "base/text.h"
#include "format/arch/calls.h"
#include "symbols/dwarf/cursor.h"
#include "symbols/elf/symtab.h"

struct code_section {
    Elf_Scn *section;
    GElf_Shdr header;
    bool has_stubs;
};

struct binary_code {
    bool is_x86;
    VEC(struct code_section) sections;
    struct idmap slots; /* from an entry of the global offset table to its allocator_function */
};

static void note_slot(void *context, uint64_t slot, const char *name) {
    struct binary_code *code = context;
    for (enum allocator_function function = ALLOCATOR_MALLOC; function < ALLOCATOR_COUNT;
         function++)
        if (strcmp(name, allocator_symbol(function)) == 0) idmap_add(&code->slots, slot, function);
}

static const struct code_section *section_at(const struct binary_code *code, uint64_t address) {
    VEC_EACH(section, code->sections)
        if (address - section->header.sh_addr < section->header.sh_size) return section;
    return NULL;
}

/* 0 outside the code. */
static uint64_t word_at(const struct binary_code *code, uint64_t address, unsigned size) {
    const struct code_section *section = section_at(code, address);
    const Elf_Data *data = section ? elf_getdata(section->section, NULL) : NULL;
    if (!data || !data->d_buf || address - section->header.sh_addr >= data->d_size) return 0;
    const uint8_t *bytes = data->d_buf;
    return read_fixed(
        &(struct cursor){bytes + (address - section->header.sh_addr), bytes + data->d_size}, size);
}

static uint64_t slot_of_stub(const struct binary_code *code, uint64_t address) {
    const struct code_section *section = section_at(code, address);
    if (!section || !section->has_stubs) return 0;
    return symtab_stub_slot(section->section, &section->header, address - section->header.sh_addr,
                            code->is_x86);
}

/* The slot through which the call that returns to `end` goes; or 0. */
static uint64_t slot_of_call(const struct binary_code *code, uint64_t end) {
    if (!code->is_x86)
        return slot_of_stub(code, a64_call_target((uint32_t)word_at(code, end - 4, 4), end - 4));
    uint8_t bytes[X86_CALL_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)word_at(code, end - sizeof bytes + i, 1);
    bool is_slot;
    uint64_t target = x86_call_target(bytes, end, &is_slot);
    return is_slot ? target : slot_of_stub(code, target);
}

void allocator_calls_find(const struct elf_file *file, struct query *queries, size_t count) {
    GElf_Ehdr elf;
    if (!file || !gelf_getehdr(file->elf, &elf)) return;
    struct binary_code code = {.is_x86 = elf.e_machine == EM_X86_64};
    symtab_each_slot(file, note_slot, &code);
    GElf_Shdr header;
    const char *name;
    for (Elf_Scn *section = NULL; (section = elf_file_next_section(file, section, &header, &name));)
        if (header.sh_flags & SHF_EXECINSTR)
            VEC_PUSH(code.sections,
                     (struct code_section){section, header, text_starts(name, ".plt")});
    for (size_t i = 0; code.slots.count && i < count; i++) {
        uint32_t function = idmap_find(&code.slots, slot_of_call(&code, queries[i].address + 1));
        if (function != IDMAP_NONE) queries[i].allocator = function;
    }
    idmap_free(&code.slots);
    VEC_FREE(code.sections);
}
