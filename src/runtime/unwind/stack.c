#include "runtime/unwind/stack.h"

#include "runtime/base/counters.h"

enum { MAX_EXTENSION = 16 << 20 };

void stack_move_to_this_thread(struct stack *stack) {
    struct os_stack known = os_thread_stack();
    *stack = (struct stack){.low = known.known_low, .top = known.top, .floor = known.floor};
}

/* For a stack whose floor is unknown, as the first thread's is: a gap lies between it and any other
 * memory. Probing upwards from a live frame never makes a stack grow. */
void stack_extend_to(struct stack *stack, uintptr_t sp) {
    if (sp < stack->floor || stack->low - sp > MAX_EXTENSION) return;
    uintptr_t first = sp & ~(os_page_size() - 1);
    for (uintptr_t page = first; page < stack->low; page += os_page_size()) {
        if (os_can_read(page)) continue;
        stack->floor = page + os_page_size();
        return;
    }
    stack->low = first;
}

bool stack_probe(struct stack *stack, uintptr_t address) {
    uintptr_t page = address & ~(os_page_size() - 1);
    if (address % sizeof(uintptr_t) || !page ||
        (page != stack->probed_page && !os_can_read(page))) {
        counter_add(COUNTER_SEGV, 1);
        return false;
    }
    stack->probed_page = page;
    stack->probes++;
    return true;
}
