/* calls.h: what the instruction before a return address says about the function that it called.
 * Any address is safe to ask about. Context: any. */
#pragma once
#include "runtime/unwind/modules.h"

struct call {
    enum { CALL_NONE, CALL_INDIRECT, CALL_DIRECT } kind;
    uintptr_t target;       /* of a direct call */
    uintptr_t final_target; /* past an import stub; otherwise the same */
};

bool follows_call(uintptr_t return_address);
struct call call_before(uintptr_t return_address);
/* A module's unwind entry for an address. *address changes if another's must stand in for it. */
enum cfi_result find_entry(const struct module *module, uintptr_t *address, struct cfi_entry *out);
/* The unwind entry that covers an address. */
bool call_frame_entry(uintptr_t address, struct cfi_entry *out);
bool has_call_frame_entry(uintptr_t address);
/* Whether this is where signal handlers return to. */
bool is_signal_return(uintptr_t return_address);
