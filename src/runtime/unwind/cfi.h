/* cfi.h: DWARF call-frame information (CFI), which says how to find a function's caller.
 * cfi_find gives the function's entry in .eh_frame, cfi_run executes that entry's instructions to
 * get the row of rules for one address, and cfi_step applies the row to the registers. The rules
 * start from the canonical frame address (CFA), which is the caller's stack pointer.
 * All three read only the range that they are given, and trust none of it. Context: any, with a
 * small stack. */
#pragma once
#include "arch.h"

struct cfi_bytes {
    const uint8_t *at, *end;
};

struct cfi_tables {
    struct cfi_bytes readable; /* holds the index and all that it refers to */
    const uint8_t *index;      /* .eh_frame_hdr */
    /* For a module that has none: a table like its own, of offsets from `index`. */
    struct cfi_bytes table;
};

enum cfi_result { CFI_FOUND, CFI_ABSENT, CFI_MALFORMED };

/* One function's FDE, with what its CIE adds. */
struct cfi_entry {
    uintptr_t start, end;
    struct cfi_bytes cie_program, program;
    uint64_t code_factor;
    int64_t data_factor;
    uint32_t return_register;
    uint8_t address_encoding;
    bool is_signal_frame;
};

enum cfi_result cfi_find(const struct cfi_tables *tables, uintptr_t address, struct cfi_entry *out);

enum cfi_rule_kind {
    CFI_SAME,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,   /* saved at the CFA plus `offset` */
    CFI_IS_OFFSET,   /* equal to that address */
    CFI_IS_REGISTER, /* equal to register `number` plus `offset` */
    CFI_AT_EXPRESSION,
    CFI_IS_EXPRESSION,
};

struct cfi_rule {
    uint16_t kind;
    uint16_t number;
    uint32_t expression_size;
    union {
        int64_t offset;
        const uint8_t *expression;
    };
};

/* How to find the caller's registers, at one address. */
struct cfi_row {
    struct cfi_rule cfa; /* CFI_IS_REGISTER or CFI_IS_EXPRESSION */
    struct cfi_rule registers[ARCH_REGISTER_COUNT];
};

enum { CFI_REMEMBERED_ROWS = 4, CFI_EXPRESSION_DEPTH = 16 };

/* Too large for the caller's stack. */
struct cfi_machine {
    struct cfi_row row, initial, remembered[CFI_REMEMBERED_ROWS];
    uintptr_t operands[CFI_EXPRESSION_DEPTH];
};

/* Leaves the row for `address` in machine->row. False if the entry is malformed. */
bool cfi_run(struct cfi_machine *machine, const struct cfi_entry *entry, uintptr_t address);

struct cfi_memory {
    bool (*read)(void *context, uintptr_t address, uintptr_t *out);
    void *context;
};

/* Applies machine->row. False if the caller's stack pointer or address cannot be had. A frame that
 * has no caller gives an `ip` of 0. */
bool cfi_step(struct cfi_machine *machine, const struct cfi_entry *entry,
              const struct cfi_memory *memory, const struct registers *callee,
              struct registers *caller);
