/* Where arch_park sends a stopped thread, with its registers set for a sleep and x17 at its
 * struct arch_parked. No stack or flag is touched. A return needs no landing pad. */
#include "assembly.inc"

    .hidden arch_park_code
BEGIN(arch_park_code)
    .cfi_undefined x30
    svc #0
    ldp x0, x1, [x17]
    ldp x2, x3, [x17, #16]
    ldp x8, x17, [x17, #32]
    ret x17
END(arch_park_code)
