/* A child's handlers run first to last, and a library's constructor may register its own before the
 * runtime's has run. They may allocate, so the page must have been wiped by then. */
#include "runtime/os/linux/linux.h"

typedef void handler(void);

EXPORTED int __register_atfork(handler *before, handler *in_parent, handler *in_child, void *owner);
int __register_atfork(handler *before, handler *in_parent, handler *in_child, void *owner) {
    static bool is_registered;
    __typeof__(&__register_atfork) next = OS_NEXT(__register_atfork);
    if (!__atomic_exchange_n(&is_registered, true, __ATOMIC_ACQ_REL))
        next(NULL, NULL, memory_wipe_in_child, NULL);
    return next(before, in_parent, in_child, owner);
}
