#include "format/arch/calls.h"

#include "arch.h"
#include "instructions.h"

bool arch_follows_call(uintptr_t address) {
    const uint8_t *end = (const uint8_t *)address;
    if (end[-5] == 0xe8) return true;
    for (size_t length = 2; length < ARCH_LONGEST_CALL; length++) {
        const uint8_t *call = end - length;
        /* An indirect call is FF /2. */
        if (call[0] == 0xff && (call[1] & 0x38) == 0x10 &&
            1 + operand_length(call[1], length > 2 ? call[2] : 0) == length)
            return true;
    }
    return false;
}

uintptr_t arch_call_target(uintptr_t address, bool *is_slot) {
    return x86_call_target((const uint8_t *)address - X86_CALL_BYTES, address, is_slot);
}

uintptr_t arch_stub_slot(uintptr_t address) {
    return x86_stub_slot((const uint8_t *)address, ARCH_LONGEST_STUB, address);
}
