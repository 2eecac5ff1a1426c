#include "symbols/elf/libc_code.h"

#include "format/arch/calls.h"
#include "symbols/dwarf/cursor.h"

/* pause calls __syscall_cancel, which calls __internal_syscall_cancel. Both calls come early. */
enum { CALL_LEVELS = 2, CALL_WITHIN = 64 };

struct code {
    const uint8_t *bytes;
    uint64_t start, size;
    bool is_x86;
    VEC(uint64_t) helpers;
};

/* 0 outside the code. */
static uint64_t word_at(const struct code *code, uint64_t address, unsigned size) {
    uint64_t offset = address - code->start;
    if (offset >= code->size) return 0;
    return read_fixed(&(struct cursor){code->bytes + offset, code->bytes + code->size}, size);
}

/* A thread in the kernel is seen after the instruction, or at it if the call is to be restarted. */
static bool is_at_system_call(const struct code *code, uint64_t address) {
    unsigned size = code->is_x86 ? 2 : 4;
    uint64_t instruction = code->is_x86 ? 0x050f : 0xd4000001; /* syscall; svc #0 */
    return word_at(code, address, size) == instruction ||
           word_at(code, address - size, size) == instruction;
}

/* The target if the bytes read as a direct call; or 0. One that only seems to be a call does no
 * harm, as it will hardly lead to the very start of a function. */
static uint64_t call_target(const struct code *code, uint64_t address) {
    if (!code->is_x86) return a64_call_target((uint32_t)word_at(code, address, 4), address);
    uint8_t bytes[X86_CALL_BYTES] = {0};
    for (size_t i = 1; i < sizeof bytes; i++) bytes[i] = (uint8_t)word_at(code, address + i - 1, 1);
    return x86_call_target(bytes, address + sizeof bytes - 1, &(bool){false});
}

static void add_callees(struct code *code, uint64_t start, uint64_t size, int levels) {
    for (uint64_t offset = 0; levels && offset < size && offset < CALL_WITHIN;
         offset += code->is_x86 ? 1 : 4) {
        uint64_t target = call_target(code, start + offset);
        if (!target) continue;
        VEC_PUSH(code->helpers, target);
        add_callees(code, target, CALL_WITHIN, levels - 1);
    }
}

static void find_helpers(struct code *code, const struct elf_file *libc) {
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *symbols = elf_getdata(elf_file_section(libc, ".dynsym", &header), NULL);
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(libc->elf, header.sh_link, symbol.st_name);
        if (name && strcmp(name, "pause") == 0)
            add_callees(code, symbol.st_value, symbol.st_size, CALL_LEVELS);
    }
}

void libc_code_find_system_calls(const struct elf_file *libc, struct query *queries, size_t count) {
    GElf_Ehdr elf;
    GElf_Shdr header;
    const Elf_Data *text = elf_rawdata(elf_file_section(libc, ".text", &header), NULL);
    if (!text || !text->d_buf || !gelf_getehdr(libc->elf, &elf)) return;
    struct code code = {text->d_buf, header.sh_addr, text->d_size,
                        .is_x86 = elf.e_machine == EM_X86_64};
    find_helpers(&code, libc);
    for (struct query *query = queries; query < queries + count; query++) {
        if (query->symbol || query->is_data) continue;
        query->is_system_call = is_at_system_call(&code, query->address);
        VEC_EACH(helper, code.helpers) query->is_system_call |= query->entry_start == *helper;
    }
    VEC_FREE(code.helpers);
}
