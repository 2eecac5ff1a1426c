/* ways_out.h: a frame's unwind rule, from following its function's instructions to a return.
 * These read only `code`, and use about 40 KiB of stack. */
#pragma once
#include "runtime/os/modules.h"
#include "runtime/unwind/frames.h"

enum way_out { WAY_FOUND, WAY_NONE /* the function never returns */, WAY_UNKNOWN };

enum way_out find_way_out(struct address_range code, uintptr_t ip, bool is_return,
                          struct rule *out);
/* For a function that never returns, and so never undoes what it does from `start` up to `ip`. */
bool follow_way_in(struct address_range code, uintptr_t start, uintptr_t ip, struct rule *out);
