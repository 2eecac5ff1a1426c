/* The routines that C cannot express. */
#include "assembly.inc"

    .hidden arch_capture_registers
BEGIN(arch_capture_registers)
    mov %rbx, 3 * 8(%rdi)
    mov %rbp, 6 * 8(%rdi)
    lea 8(%rsp), %rax
    mov %rax, 7 * 8(%rdi)
    mov %r12, 12 * 8(%rdi)
    mov %r13, 13 * 8(%rdi)
    mov %r14, 14 * 8(%rdi)
    mov %r15, 15 * 8(%rdi)
    mov (%rsp), %rax
    mov %rax, 16 * 8(%rdi)
    mov %rax, 17 * 8(%rdi)
    movq $0x1f0c8, 18 * 8(%rdi) /* the registers above */
    ret
END(arch_capture_registers)

    .hidden arch_call_on_stack
BEGIN(arch_call_on_stack)
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    mov %rdi, %rax
    mov %rsi, %rdi
    call *%rax
    leave
    .cfi_def_cfa %rsp, 8
    ret
END(arch_call_on_stack)
