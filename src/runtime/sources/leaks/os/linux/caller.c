#include "runtime/sources/leaks/scan.h"

/* Steps out of at most `most` frames of one module. */
static void step_out(struct registers *registers, os_module module, struct address_range extent,
                     unsigned most) {
    if (!most || !module || !range_holds(extent, registers->ip)) return;
    struct address_range readable = {0};
    struct cfi_tables tables = {.index =
                                    (const uint8_t *)os_module_unwind_index(module, &readable)};
    tables.readable =
        (struct cfi_bytes){(const uint8_t *)readable.start, (const uint8_t *)(range_end(readable))};
    for (; most && tables.index && range_holds(extent, registers->ip); most--) {
        struct cfi_entry entry;
        if (cfi_find(&tables, registers->ip - 1, &entry) != CFI_FOUND ||
            !step_to_caller(registers, &entry))
            return;
    }
}

struct registers caller_registers(const struct caller *caller, const struct scan_modules *modules) {
    struct registers registers = caller->registers;
    if (caller->is_mid_allocation) return registers;
    step_out(&registers, modules->runtime_module, os_runtime_extent(), UINT32_MAX);
    step_out(&registers, modules->library_module, modules->library, caller->library_frames);
    step_out(&registers, modules->runtime_module, os_runtime_extent(), UINT32_MAX);
    return registers;
}
