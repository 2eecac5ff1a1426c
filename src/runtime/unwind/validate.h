/* validate.h: a second look at finished walks, for --validate and --debug unwind. Each return
 * address is examined once for each call path that it is on, so the walker's caches, which skip
 * only paths that were seen before, hide none. Context: one thread context. */
#pragma once
#include "runtime/unwind/walker.h"

extern INTERNAL bool validation_is_wanted;

void validate_start(void);
/* `leaf_ip` and `leaf_path` are an interrupted instruction inside the walk's innermost frame, or
 * 0 and the walk's own path. */
void validate_walk(const struct walker *walker, uintptr_t leaf_ip, cairn_context leaf_path);
