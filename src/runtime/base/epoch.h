/* epoch.h: the fast-path epoch, a number that rises whenever threads must drop their cached stacks
 * and unwind rules. Changing it sends every thread through the slow path once (see state.h).
 *
 * Ordering: it is stored with release, under the lock, and the slow path loads it with acquire. The
 * fast path's load is relaxed: a thread that runs new code has synchronised with the loader. */
#pragma once
#include "runtime/util/compiler.h"

/* Odd, and never GUARD_IDLE. fork_page.epoch has a copy while the fast path is open. */
extern INTERNAL uintptr_t current_epoch;

/* Says whether the inlined source wants threads let onto its fast path. */
void fast_path_open(bool open);
/* Makes every thread drop what it has cached about code, before its next event. */
void fast_path_code_changed(void);
/* Under the lock: until it is let go, other threads wait at the start of their next event. */
void fast_path_hold_back(void);
