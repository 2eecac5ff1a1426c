/* The call-frame interpreter on any bytes: it must end, and read nothing but what it was given. */
#include <stdlib.h>

#include "runtime/unwind/cfi.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool read_made_up_memory(void *context, uintptr_t address, uintptr_t *out) {
    (void)context;
    *out = hash_word(address) >> 16;
    return address % 24 != 0;
}

static void step(const struct cfi_entry *entry, uintptr_t address) {
    static struct cfi_machine machine;
    if (!cfi_run(&machine, entry, address)) return;
    struct registers callee = {.ip = address, .known = 0x1f0cb};
    for (uintptr_t i = 0; i < ARCH_REGISTER_COUNT; i++) callee.values[i] = 0x7000 + 64 * i;
    struct registers caller;
    bool stepped = cfi_step(&machine, entry, &(struct cfi_memory){read_made_up_memory, NULL},
                            &callee, &caller);
    if (stepped && !(caller.known >> ARCH_STACK_REGISTER & 1)) abort();
}

/* The bytes as .eh_frame_hdr and all that it refers to. */
static void search(const uint8_t *data, size_t size, uintptr_t address) {
    struct cfi_tables tables = {.readable = {data, data + size}, .index = data};
    struct cfi_entry entry;
    if (cfi_find(&tables, address, &entry) != CFI_FOUND) return;
    if (address < entry.start || address >= entry.end || entry.program.at < data ||
        entry.program.end > data + size)
        abort();
    step(&entry, address);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    search(data, size, 64);
    search(data, size, (uintptr_t)data + size / 2);
    /* And as one entry's instructions, which a fuzzer would be slow to reach through the headers.
     */
    struct cfi_entry entry = {.end = 256,
                              .code_factor = 1,
                              .data_factor = -8,
                              .return_register = ARCH_REGISTER_COUNT - 1,
                              .cie_program = {data, data + size / 4},
                              .program = {data + size / 4, data + size}};
    step(&entry, 100);
    return 0;
}
