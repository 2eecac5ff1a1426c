/* What each assembly file starts with. The instructions for branch protection are written as
 * hints, which older processors pass over and older assemblers accept. */
#define LANDING_PAD hint #34 /* bti c */
#define SIGN hint #25; .cfi_window_save /* paciasp, also a landing pad; DW_CFA_negate_ra_state */
#define AUTHENTICATE hint #29; .cfi_window_save

#define BEGIN(name) .globl name; .type name, %function; .p2align 4; name: .cfi_startproc
#define END(name) .cfi_endproc; .size name, . - name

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

/* A whole function that calls `before` with its own arguments, and then jumps to the address that
 * this returns. With `pass_caller`, its return address is the third argument. */
.macro DETOUR before, pass_caller=0
    .if \pass_caller
    LANDING_PAD
    mov x2, x30
    .endif
    PUSH_FRAME 48
    stp x0, x1, [sp, #16]
    str x2, [sp, #32]
    bl \before
    mov x16, x0
    ldr x2, [sp, #32]
    ldp x0, x1, [sp, #16]
    POP_FRAME 48
    br x16 /* landing pads admit a jump by this register */
.endm

    .section .note.GNU-stack, "", %progbits

/* The linker marks a library as protected only if every part of it says so. */
    .section .note.gnu.property, "a"
    .p2align 3
    .word 4, 16, 5 /* NT_GNU_PROPERTY_TYPE_0 */
    .asciz "GNU"
    .word 0xc0000000, 4, 3, 0 /* GNU_PROPERTY_AARCH64_FEATURE_1_AND: BTI and PAC */

    .text
