/* The routines that C cannot express. */
#define BEGIN(name) .globl name; .type name, @function; .p2align 4; name: .cfi_startproc; endbr64
#define END(name) .cfi_endproc; .size name, . - name

    .text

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

/* The loader searches for a library on behalf of the function that called it, so these must jump
 * to the real ones, not call them. `before` returns where to. */
.macro DETOUR before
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

BEGIN(dlopen)
    DETOUR before_dlopen
END(dlopen)

BEGIN(dlmopen)
    DETOUR before_dlmopen
END(dlmopen)

    .hidden hook_dlsym
BEGIN(hook_dlsym)
    mov (%rsp), %rdx
    DETOUR before_dlsym
END(hook_dlsym)

    .section .note.GNU-stack, "", @progbits
