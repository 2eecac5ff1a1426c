/* Even a hook that only jumps on costs a busy allocator's caller a few per cent. The loader has
 * looked up its own free already, so unloads are still noticed. */
#include "runtime/hooks/linux/startup.h"

#include "cairn/source.h"
#include "runtime/os/modules.h"

void heap_bypass_if_unused(void) {
    static const char *const names[] = {"malloc", "calloc", "realloc", "free"};
    if (cairn_has_event("MEMLEAK")) return;
    struct os_rebinding rebindings[COUNT_OF(names)];
    void *hooks[COUNT_OF(names)] = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        rebindings[i] = (struct os_rebinding){names[i], os_next_function(names[i]), &hooks[i]};
    os_rebind(os_module_at((uintptr_t)heap_bypass_if_unused), rebindings, COUNT_OF(names), true);
}
