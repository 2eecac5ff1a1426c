/* elf_code.h: the few instructions that naming decodes in an x86-64 or aarch64 file: direct calls,
 * and the stubs of the procedure linkage table (PLT). A stub jumps through a slot of the global
 * offset table, which the loader fills with a function's address. */
#pragma once
#include "base/alloc.h"
#include "symbols/elf/elf_file.h"

struct code_section {
    uint64_t start, end;
    const uint8_t *bytes;
    uint64_t stub_size; /* 0 unless it is a PLT */
};

struct elf_code {
    bool is_x86;
    VEC(struct code_section) sections; /* free it with VEC_FREE */
};

/* The executable sections whose names start with `prefix`. `file` may be NULL. */
struct elf_code elf_code_find(const struct elf_file *file, const char *prefix);
/* These give 0 outside the sections, and for any other instruction. */
uint64_t elf_code_word(const struct elf_code *code, uint64_t address, unsigned size);
/* Of the call that returns to `end`. With `*is_slot`, it is the slot that the call goes through. */
uint64_t elf_code_call_target(const struct elf_code *code, uint64_t end, bool *is_slot);
/* `address` is anywhere in the stub. */
uint64_t elf_code_stub_slot(const struct elf_code *code, uint64_t address);
