#include "format/arch/calls.h"
#include "arch.h"
#include "instructions.h"

bool arch_follows_call(uintptr_t address) {
    if (address % sizeof(instruction)) return false;
    instruction last = ((const instruction *)address)[-1];
    return is_direct_call(last) || is_indirect_call(last);
}

uintptr_t arch_call_target(uintptr_t address, bool *is_slot) {
    const instruction *call = (const instruction *)address - 1;
    *is_slot = false;
    return address % sizeof *call ? 0 : a64_call_target(*call, (uintptr_t)call);
}

uintptr_t arch_stub_slot(uintptr_t address) {
    const instruction *at = (const instruction *)address;
    at += *at == A64_LANDING_PAD;
    return a64_stub_slot(at[0], at[1], (uintptr_t)at);
}

uintptr_t arch_signal_stand_in(uintptr_t address, bool (*can_read)(uintptr_t address)) {
    extern INTERNAL const char arch_signal_frame_entry[];
    const instruction ask_for_sigreturn = 0xd2801168; /* mov x8, #139 */
    /* A return address is looked up one byte early. A sample can also fall on the call itself. */
    const instruction *at = (const instruction *)round_up(address, sizeof *at);
    if (!can_read((uintptr_t)at)) return 0;
    at -= *at == SYSTEM_CALL && (uintptr_t)at == address;
    bool is_return = can_read((uintptr_t)at) && at[0] == ask_for_sigreturn &&
                     can_read((uintptr_t)(at + 1)) && at[1] == SYSTEM_CALL;
    return is_return ? (uintptr_t)arch_signal_frame_entry : 0;
}
