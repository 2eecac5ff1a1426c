/* timers.h: CPUTIME, REALTIME and BLOCKTIME.
 *
 * A signal would cut a wait short, so threads are interrupted only while they run. Time off the
 * processor is measured around the calls that may block. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

extern INTERNAL const struct cairn_source time_source;

/* From another source's `process_start`: has `observe` called inside cairn, with the thread's path,
 * at each tick and after each blocking call, whether or not a time event was asked for. */
void timers_observe_paths(void (*observe)(cairn_context path));
