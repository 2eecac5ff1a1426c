#include "symbols/elf/elf_code.h"

#include "base/text.h"
#include "format/arch/calls.h"

enum { STUB_SIZE = 16, LONGEST_ARM_STUB = 6, ARM_INSTRUCTION = 4 };

struct elf_code elf_code_find(const struct elf_file *file, const char *prefix) {
    GElf_Ehdr elf;
    GElf_Shdr header;
    const char *name;
    struct elf_code code = {.is_x86 = file && gelf_getehdr(file->elf, &elf) &&
                                      elf.e_machine == EM_X86_64};
    for (Elf_Scn *section = NULL;
         (section = elf_file_next_section(file, section, &header, &name));) {
        if (!(header.sh_flags & SHF_EXECINSTR) || !text_starts(name, prefix)) continue;
        const Elf_Data *data = elf_getdata(section, NULL);
        uint64_t stub_size = header.sh_entsize == STUB_SIZE / 2 ? STUB_SIZE / 2 : STUB_SIZE;
        if (data && data->d_buf)
            VEC_PUSH(code.sections,
                     (struct code_section){header.sh_addr, header.sh_addr + data->d_size,
                                           data->d_buf, text_starts(name, ".plt") ? stub_size : 0});
    }
    return code;
}

static const struct code_section *section_at(const struct elf_code *code, uint64_t address) {
    VEC_EACH(section, code->sections)
        if (address >= section->start && address < section->end) return section;
    return NULL;
}

static uint64_t word_in(const struct code_section *section, uint64_t address, unsigned size) {
    if (!section || address < section->start || address >= section->end) return 0;
    struct cursor rest =
        cursor_of(section->bytes + (address - section->start), section->end - address);
    return read_fixed(&rest, size);
}

uint64_t elf_code_word(const struct elf_code *code, uint64_t address, unsigned size) {
    return word_in(section_at(code, address), address, size);
}

uint64_t elf_code_call_target(const struct elf_code *code, uint64_t end, bool *is_slot) {
    *is_slot = false;
    if (!code->is_x86) {
        uint64_t call = end - ARM_INSTRUCTION;
        return a64_call_target((uint32_t)elf_code_word(code, call, ARM_INSTRUCTION), call);
    }
    uint8_t bytes[X86_CALL_BYTES];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)elf_code_word(code, end - sizeof bytes + i, 1);
    return x86_call_target(bytes, end, is_slot);
}

static uint64_t slot_by_jump(const struct code_section *plt, uint64_t at) {
    at -= (at - plt->start) % plt->stub_size;
    return x86_stub_slot(plt->bytes + (at - plt->start), plt->end - at, at);
}

/* aarch64's stubs vary in length, so the start is sought backwards. */
static uint64_t slot_by_load(const struct code_section *plt, uint64_t at) {
    at -= at % ARM_INSTRUCTION;
    if (word_in(plt, at, ARM_INSTRUCTION) == A64_LANDING_PAD) at += ARM_INSTRUCTION;
    uint64_t slot = 0;
    for (int back = 0; !slot && back < LONGEST_ARM_STUB; back++, at -= ARM_INSTRUCTION) {
        uint64_t pair = word_in(plt, at, 2 * ARM_INSTRUCTION);
        slot = a64_stub_slot((uint32_t)pair, (uint32_t)(pair >> 32), at);
    }
    return slot;
}

uint64_t elf_code_stub_slot(const struct elf_code *code, uint64_t address) {
    const struct code_section *plt = section_at(code, address);
    return plt && plt->stub_size ? (code->is_x86 ? slot_by_jump : slot_by_load)(plt, address) : 0;
}
