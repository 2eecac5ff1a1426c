/* The routines that C cannot express. */
#include "assembly.inc"

.macro PUSH_FRAME size
    SIGN
    stp x29, x30, [sp, #-\size]!
    .cfi_def_cfa_offset \size
    .cfi_offset x29, -\size
    .cfi_offset x30, 8 - \size
    mov x29, sp
.endm

.macro POP_FRAME size
    ldp x29, x30, [sp], #\size
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    AUTHENTICATE
.endm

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

/* The loader searches for a library on behalf of the function that called it, so these must jump
 * to the real ones, not call them. `before` returns where to. Landing pads admit a jump by x16. */
.macro DETOUR before
    PUSH_FRAME 48
    stp x0, x1, [sp, #16]
    str x2, [sp, #32]
    bl \before
    mov x16, x0
    ldr x2, [sp, #32]
    ldp x0, x1, [sp, #16]
    POP_FRAME 48
    br x16
.endm

BEGIN(dlopen)
    DETOUR before_dlopen
END(dlopen)

BEGIN(dlmopen)
    DETOUR before_dlmopen
END(dlmopen)

    .hidden hook_dlsym
BEGIN(hook_dlsym)
    LANDING_PAD
    mov x2, x30
    DETOUR before_dlsym
END(hook_dlsym)
