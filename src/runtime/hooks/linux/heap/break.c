/* What the program itself takes from the heap that brk moves. The C library's malloc does not come
 * through these functions. */
#include <unistd.h>

#include "runtime/os/linux/linux.h"
#include "runtime/sources/leaks/leaks.h"

EXPORTED void *sbrk(intptr_t change) {
    void *old = OS_NEXT(sbrk)(change);
    if (change && (intptr_t)old != -1)
        leaks_notice_break((uintptr_t)old, (uintptr_t)old + (uintptr_t)change, ARCH_CALLER().ip);
    return old;
}

EXPORTED int brk(void *end) {
    void *old = OS_NEXT(sbrk)(0);
    int failure = OS_NEXT(brk)(end);
    if (!failure) leaks_notice_break((uintptr_t)old, (uintptr_t)OS_NEXT(sbrk)(0), ARCH_CALLER().ip);
    return failure;
}
