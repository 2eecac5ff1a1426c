/* validate.h: tests that a call precedes each return address of a walk, for --validate, and logs
 * where walks stop, for --debug unwind. Each address is examined once for each call path that it is
 * on, so the caches, which skip only paths seen before, hide none. Context: one thread context. */
#pragma once
#include "runtime/unwind/walker.h"

extern INTERNAL bool validation_is_on;

void validate_start(void);
/* `leaf_ip` and `leaf_path` are an interrupted instruction inside the walk's innermost frame, or
 * 0 and the walk's own path. */
void validate_walk(const struct walker *walker, uintptr_t leaf_ip, cairn_context leaf_path);
