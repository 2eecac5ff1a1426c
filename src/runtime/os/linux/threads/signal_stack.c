/* The kernel starts an alternate stack with a frame that describes that stack, and holds the
 * registers of the code that the signal interrupted. Some libraries make coroutines by leaving a
 * handler and coming back to it, so the frame counts only while its stack is registered. */
#include <signal.h>

#include "runtime/os/linux/threads/interrupts.h"
#include "runtime/os/space.h"

enum { REGISTERS_SIZE = 512 };

/* Inverted, or it would keep a block from being lost. The kernel tells only a thread's own. */
static __thread struct address_range registered;

void signal_stack_remember(const stack_t *stack) {
    registered = (struct address_range){~(uintptr_t)stack->ss_sp,
                                        stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size};
}

struct address_range os_signal_stack_of(struct os_pages *pages, uintptr_t descriptor) {
    struct address_range found = {0};
    os_pages_copy(pages, descriptor + ((uintptr_t)&registered - os_thread_descriptor()), &found,
                  sizeof found);
    return (struct address_range){~found.start, found.size};
}

static uintptr_t read_frame(uintptr_t at, struct address_range stack) {
    const stack_t *saved = (const stack_t *)at;
    const ucontext_t *context = (const ucontext_t *)(at - offsetof(ucontext_t, uc_stack));
    uintptr_t last = (uintptr_t)&context->uc_mcontext + REGISTERS_SIZE - 1;
    if ((uintptr_t)saved->ss_sp != stack.start || saved->ss_size != stack.size ||
        !range_holds(stack, last) || !os_can_read(last))
        return 0;
    struct registers registers;
    arch_registers_of_context(context, &registers);
    uintptr_t sp = registers.values[ARCH_STACK_REGISTER];
    /* A nested handler's frame leads to the same stack. */
    return range_holds(stack, sp - 1) || !os_can_read(sp) ? 0 : sp;
}

uintptr_t os_interrupted_sp(struct os_pages *pages, struct address_range stack) {
    uintptr_t end = stack.start + stack.size;
    uintptr_t found = 0;
    for (struct address_range part = {round_up(end - smaller(stack.size, OS_MAX_SIGNAL_FRAME),
                                               sizeof end),
                                      0};
         (part = os_pages_next(pages, part.start + part.size, end, false)).size;) {
        for (uintptr_t at = part.start; at + sizeof(stack_t) <= part.start + part.size;
             at += sizeof at) {
            uintptr_t sp = read_frame(at, stack);
            if (sp) found = sp; /* a handler's own variables lie below the frame */
        }
    }
    return found;
}
