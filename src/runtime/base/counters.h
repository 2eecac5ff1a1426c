/* counters.h: the process's statistics. They are shared words, so not for the fast path.
 * Context: any, lock-free. */
#pragma once
#include "format/counters.h"
#include "runtime/util/compiler.h"

/* In a forked child that has no profile of its own, this counts in its nearest ancestor's. */
void counter_add(enum counter counter, uint64_t amount);
/* Also counts in such a child that is still inside the hook that its parent was in. */
void counter_add_always(enum counter counter, uint64_t amount);
uint64_t counter_value(enum counter counter);
/* `table` has COUNTER_COUNT words, and stays mapped in forked children. */
void counters_move_to(uint64_t *table);
/* In a child that may return into a hook. */
void counters_after_fork(void);
