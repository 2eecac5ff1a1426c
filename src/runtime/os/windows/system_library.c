/* Windows' own libraries have unwind information, and its heaps are not glibc's. */
#include "runtime/os/space.h"
#include "runtime/unwind/os/bare_code.h"

bool os_derive_rule(uintptr_t ip, bool is_return, struct rule *out) {
    (void)ip, (void)is_return, (void)out;
    return false;
}

uintptr_t os_signal_stand_in(uintptr_t address) {
    (void)address;
    return 0;
}

bool os_system_heap_has_chunks(void) { return false; }
