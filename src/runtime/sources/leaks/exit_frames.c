/* exit_frames.c: leaving the frames of exit, to find the program's own registers. */
#include "runtime/sources/leaks/scan.h"

static bool read_word(void *unused, uintptr_t address, uintptr_t *out) {
    (void)unused;
    if (!os_can_read(address)) return false;
    *out = *(const uintptr_t *)address;
    return true;
}

bool step_to_caller(struct registers *registers, const struct cfi_entry *entry) {
    struct cfi_machine machine;
    struct registers outer;
    if (entry->is_signal_frame || !cfi_run(&machine, entry, registers->ip - 1) ||
        !cfi_step(&machine, entry, &(struct cfi_memory){read_word, NULL}, registers, &outer) ||
        outer.values[ARCH_STACK_REGISTER] <= registers->values[ARCH_STACK_REGISTER])
        return false;
    *registers = outer;
    return true;
}
