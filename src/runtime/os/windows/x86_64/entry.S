/* The routines that C cannot express, in Windows' calling convention. */
#define BEGIN(name) .globl name; .def name; .scl 2; .type 32; .endef; .p2align 4; .seh_proc name; name:
#define END .seh_endproc
#define STACK_BASE %gs:8
#define STACK_LIMIT %gs:16

    .text

BEGIN(arch_capture_registers)
    .seh_endprologue
    mov %rbx, 3 * 8(%rcx)
    mov %rsi, 4 * 8(%rcx)
    mov %rdi, 5 * 8(%rcx)
    mov %rbp, 6 * 8(%rcx)
    lea 8(%rsp), %rax
    mov %rax, 7 * 8(%rcx)
    mov %r12, 12 * 8(%rcx)
    mov %r13, 13 * 8(%rcx)
    mov %r14, 14 * 8(%rcx)
    mov %r15, 15 * 8(%rcx)
    mov (%rsp), %rax
    mov %rax, 16 * 8(%rcx)
    mov %rax, 17 * 8(%rcx)
    movq $0x1f0f8, 18 * 8(%rcx) /* the registers above */
    ret
END

/* Windows checks the stack pointer against the thread's bounds, so those move too, as they do for a
 * fiber. With a limit of 0, nothing tries to make this stack grow. */
BEGIN(arch_call_on_stack)
    push %rbp
    .seh_pushreg %rbp
    push %rsi
    .seh_pushreg %rsi
    push %rdi
    .seh_pushreg %rdi
    mov %rsp, %rbp
    .seh_setframe %rbp, 0
    .seh_endprologue
    mov STACK_BASE, %rsi
    mov STACK_LIMIT, %rdi
    mov %r8, STACK_BASE
    movq $0, STACK_LIMIT
    lea -32(%r8), %rsp
    mov %rcx, %rax
    mov %rdx, %rcx
    call *%rax
    mov %rsi, STACK_BASE
    mov %rdi, STACK_LIMIT
    lea 0(%rbp), %rsp
    pop %rdi
    pop %rsi
    pop %rbp
    ret
END

BEGIN(arch_call_watched)
    sub $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    .seh_handler on_unwind, @unwind
    mov 80(%rsp), %rax
    mov %rax, 32(%rsp)
    call *88(%rsp)
    nop /* handlers are not run for an address in the epilogue */
    add $40, %rsp
    ret
END

    .seh_proc on_unwind
on_unwind:
    sub $40, %rsp
    .seh_stackalloc 40
    .seh_endprologue
    call *arch_on_abandoned_call(%rip)
    mov $1, %eax /* ExceptionContinueSearch */
    add $40, %rsp
    ret
END

    .bss
    .p2align 3
    .globl arch_on_abandoned_call
arch_on_abandoned_call: .quad 0
