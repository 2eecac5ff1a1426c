/* The routines that C cannot express. */
#include "assembly.inc"

    .hidden arch_capture_registers
BEGIN(arch_capture_registers)
    LANDING_PAD
    stp x19, x20, [x0, #19 * 8]
    stp x21, x22, [x0, #21 * 8]
    stp x23, x24, [x0, #23 * 8]
    stp x25, x26, [x0, #25 * 8]
    stp x27, x28, [x0, #27 * 8]
    stp x29, x30, [x0, #29 * 8]
    mov x1, sp
    str x1, [x0, #31 * 8]
    mov x1, #0xfff80000 /* the registers above */
    stp x30, x1, [x0, #33 * 8]
    ret
END(arch_capture_registers)

    .hidden arch_call_on_stack
BEGIN(arch_call_on_stack)
    PUSH_FRAME 16
    .cfi_def_cfa_register x29
    mov sp, x2
    mov x2, x0
    mov x0, x1
    blr x2
    mov sp, x29
    POP_FRAME 16
    ret
END(arch_call_on_stack)
