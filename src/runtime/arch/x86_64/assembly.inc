/* What an assembly file starts with. */
#define BEGIN(name) .globl name; .type name, @function; .p2align 4; name: .cfi_startproc; endbr64
#define END(name) .cfi_endproc; .size name, . - name

/* A whole function that calls `before` with its own arguments, and then jumps to the address that
 * this returns. With `pass_caller`, its return address is the third argument. */
.macro DETOUR before, pass_caller=0
    .if \pass_caller
    mov (%rsp), %rdx
    .endif
    push %rdi
    .cfi_adjust_cfa_offset 8
    push %rsi
    .cfi_adjust_cfa_offset 8
    push %rdx
    .cfi_adjust_cfa_offset 8
    call \before
    pop %rdx
    .cfi_adjust_cfa_offset -8
    pop %rsi
    .cfi_adjust_cfa_offset -8
    pop %rdi
    .cfi_adjust_cfa_offset -8
    jmp *%rax
.endm

    .section .note.GNU-stack, "", @progbits
    .text
