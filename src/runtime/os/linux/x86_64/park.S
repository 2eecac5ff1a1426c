/* Where arch_park sends a stopped thread, with its registers set for a sleep and %r9 at its
 * struct arch_parked. It was in a system call, so %rcx is free. No stack or flag is touched. */
    .text
    .globl arch_park_code
    .hidden arch_park_code
    .type arch_park_code, @function
arch_park_code:
    .cfi_startproc
    .cfi_undefined rip
    syscall
    mov 0(%r9), %rcx
    mov 8(%r9), %rax
    mov 16(%r9), %rdi
    mov 24(%r9), %rsi
    mov 32(%r9), %rdx
    mov 40(%r9), %r10
    mov 48(%r9), %r9
    notrack jmp *%rcx
    .cfi_endproc
    .size arch_park_code, . - arch_park_code

    .section .note.GNU-stack, "", @progbits
