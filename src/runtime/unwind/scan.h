/* scan.h: the last resort for code with no unwind information and no frame pointer: searching its
 * stack for the return address. The result depends on words that no check covers, so only the
 * general walk, which is never reused, may scan. Context: one thread context. */
#pragma once
#include "runtime/unwind/steps.h"

void scan_start(void);
bool scan_is_on(void);
/* Steps registers[0] to its probable caller's, and gives the frame that marks the join. */
enum walk_end step_by_scan(struct walker *walker, uint32_t *marker);
