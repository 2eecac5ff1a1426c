/* resident.h: records the resident breakdown, which splits a process's resident memory by owner, at
 * its peak and at its end.
 *
 * A default run takes a few quick breakdowns, which look at long blocks only. With MEMCENTRIC the
 * resident size is tracked: breakdowns are repeated as it grows, and also find the pinned memory.
 * Context: inside cairn; safe in a signal handler. */
#pragma once
#include "runtime/util/compiler.h"

/* Unless the size is tracked: takes a quick breakdown whenever the process is about to give back
 * much that is not the heap's. Call it once, when the sources have started. */
void resident_watch_releases(void);
/* Outside cairn, at exit: a forked child that never allocated begins its profile now, if it has
 * touched much memory. */
void resident_start_large_child(void);

/* Starts tracking. From process_start, after snapshot_metrics_start and mappings_start.
 * `on_measure` is called under the lock with each breakdown that may turn out to be the last. */
void resident_track(const char *event, void (*on_measure)(bool is_final));
/* Memory has been growing. Mostly costs one quick system call. `uncounted` is the size of a block
 * that is in the side table, but not yet in the heap's gauge. */
void resident_tick(uint64_t uncounted);
/* Memory is about to be given back, so this may be the peak. */
void resident_before_release(void);
/* At exit, or before an exec. */
void resident_finish(void);
/* The exec has failed. */
void resident_resume(void);
