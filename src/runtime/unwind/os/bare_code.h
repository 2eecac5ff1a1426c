/* bare_code.h: unwinding through a C library that was built with no unwind information, as musl is.
 * Context: any. Where the library has its own, these do nothing. */
#pragma once
#include "runtime/util/compiler.h"

struct rule;

#if defined __GLIBC__ || defined _WIN32
ALWAYS_INLINE bool os_derive_rule(uintptr_t ip, bool is_return, struct rule *out) {
    (void)ip, (void)is_return, (void)out;
    return false;
}

ALWAYS_INLINE uintptr_t os_signal_stand_in(uintptr_t address) {
    (void)address;
    return 0;
}
#else
/* Works out the rule at an address of the library from its instructions. False if the address is
 * elsewhere or they do not tell. Takes the runtime's lock. */
bool os_derive_rule(uintptr_t ip, bool is_return, struct rule *out);
/* If the library's signal handlers return to this address or the next: one of the runtime's, whose
 * unwind entry applies there too. Otherwise 0. */
uintptr_t os_signal_stand_in(uintptr_t address);
#endif
