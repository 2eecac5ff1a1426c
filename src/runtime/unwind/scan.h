/* scan.h: stack scanning, the last resort for code with no unwind information and no frame pointer.
 * It searches the stack for a return address. The result depends on words that the walker does not
 * keep, so only the slow walk, which is never reused, may scan. Context: one thread context. */
#pragma once
#include "runtime/unwind/steps.h"

void scan_start(void);
bool scan_is_on(void);
/* Steps registers[0] to its probable caller's, and gives the frame that marks the join. */
enum walk_end step_by_scan(struct walker *walker, uint32_t *marker);
