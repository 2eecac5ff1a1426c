/* The kernel starts an alternate stack with a frame that describes that stack, and holds the
 * registers of the code that the signal interrupted. */
#include <signal.h>

#include "runtime/os/linux/syscall.h"
#include "runtime/os/space.h"

enum { MIN_STACK_SIZE = 2048, REGISTERS_SIZE = 512 };
#define KNOWN_FLAGS (1U << 31 | SS_ONSTACK) /* the first is SS_AUTODISARM */

static struct os_signal_stack read_frame(uintptr_t at, uintptr_t sp, uintptr_t end) {
    const stack_t *stack = (const stack_t *)at;
    struct address_range range = {(uintptr_t)stack->ss_sp, stack->ss_size};
    const ucontext_t *context = (const ucontext_t *)(at - offsetof(ucontext_t, uc_stack));
    uintptr_t last = (uintptr_t)&context->uc_mcontext + REGISTERS_SIZE - 1;
    if (!range_holds(range, sp) || !range_holds(range, last) || last >= end ||
        range.size < MIN_STACK_SIZE || range.size > UINT32_MAX ||
        (unsigned)stack->ss_flags & ~KNOWN_FLAGS || !os_can_read(last) || context->uc_link)
        return (struct os_signal_stack){0};
    struct registers registers;
    arch_registers_of_context(context, &registers);
    uintptr_t interrupted_sp = registers.values[ARCH_STACK_REGISTER];
    /* A nested handler's frame, or a coroutine's own context, leads to the same stack. */
    return range_holds(range, interrupted_sp - 1) || !os_can_read(interrupted_sp)
               ? (struct os_signal_stack){0}
               : (struct os_signal_stack){range, interrupted_sp};
}

struct os_signal_stack os_find_signal_stack(struct os_pages *pages, uintptr_t sp, uintptr_t end) {
    for (struct address_range part = {round_up(sp, sizeof sp), 0};
         (part = os_pages_next(pages, part.start + part.size, end, false)).size;) {
        for (uintptr_t at = larger(part.start, sp + offsetof(ucontext_t, uc_stack));
             at + sizeof(stack_t) <= part.start + part.size; at += sizeof sp) {
            struct os_signal_stack found = read_frame(at & -sizeof sp, sp, end);
            if (found.range.size) return found;
        }
    }
    return (struct os_signal_stack){0};
}

struct address_range os_idle_signal_stack(void) {
    stack_t stack = {0};
    SYSCALL(sigaltstack, 0, &stack);
    return (struct address_range){(uintptr_t)stack.ss_sp,
                                  stack.ss_flags & (SS_ONSTACK | SS_DISABLE) ? 0 : stack.ss_size};
}
