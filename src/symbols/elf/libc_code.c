#include "symbols/elf/libc_code.h"

#include "symbols/elf/elf_code.h"

/* pause calls __syscall_cancel, which calls __internal_syscall_cancel. Both calls come early. */
enum { CALL_LEVELS = 2, CALL_WITHIN = 64 };

typedef VEC(uint64_t) address_list;

/* A thread in the kernel is seen after the instruction, or at it if the call is to be restarted. */
static bool is_at_system_call(const struct elf_code *code, uint64_t address) {
    unsigned size = code->is_x86 ? 2 : 4;
    uint64_t instruction = code->is_x86 ? 0x050f : 0xd4000001; /* syscall; svc #0 */
    return elf_code_word(code, address, size) == instruction ||
           elf_code_word(code, address - size, size) == instruction;
}

/* Bytes that only seem to be a call do no harm, as they will hardly lead to the very start of a
 * function. */
static void add_callees(const struct elf_code *code, address_list *helpers, uint64_t start,
                        uint64_t size, int levels) {
    for (uint64_t offset = 0; levels && offset < size && offset < CALL_WITHIN;
         offset += code->is_x86 ? 1 : 4) {
        bool is_slot;
        uint64_t target =
            elf_code_call_target(code, start + offset + (code->is_x86 ? 5 : 4), &is_slot);
        if (!target || is_slot) continue;
        VEC_PUSH(*helpers, target);
        add_callees(code, helpers, target, CALL_WITHIN, levels - 1);
    }
}

static void find_helpers(const struct elf_code *code, address_list *helpers,
                         const struct elf_file *libc) {
    GElf_Shdr header;
    GElf_Sym symbol;
    Elf_Data *symbols = elf_getdata(elf_file_section(libc, ".dynsym", &header), NULL);
    for (int i = 1; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        const char *name = elf_strptr(libc->elf, header.sh_link, symbol.st_name);
        if (name && strcmp(name, "pause") == 0)
            add_callees(code, helpers, symbol.st_value, symbol.st_size, CALL_LEVELS);
    }
}

void libc_code_find_system_calls(const struct elf_file *libc, struct query *queries, size_t count) {
    struct elf_code code = elf_code_find(libc, ".text");
    address_list helpers = {0};
    find_helpers(&code, &helpers, libc);
    for (struct query *query = queries; query < queries + count; query++) {
        if (query->symbol || query->is_data) continue;
        query->is_system_call = is_at_system_call(&code, query->address);
        VEC_EACH(helper, helpers) query->is_system_call |= query->entry_start == *helper;
    }
    VEC_FREE(helpers);
    VEC_FREE(code.sections);
}
