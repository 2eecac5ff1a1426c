/* resident.h: records where the resident memory is, at its peak and at the end.
 * Context: inside cairn; safe in a signal handler. */
#pragma once
#include "runtime/util/compiler.h"

/* For such a run too: looks before a process gives back much that is not the heap's. Once, when the
 * sources have started. */
void resident_glance_at_peaks(void);
/* Outside cairn, at exit: a forked child that never allocated begins its profile now, if it has
 * touched much memory. */
void resident_start_large_child(void);

/* From process_start, after snapshot_metrics_start and mappings_start. `settle` is called under the
 * lock with each look that may turn out to be the last. */
void resident_watch(const char *event, void (*settle)(bool is_final));
/* Memory has been growing. Mostly costs one quick system call. `uncounted` is the size of a block
 * that is in the heap's table, but not yet in its level. */
void resident_tick(uint64_t uncounted);
/* Memory is about to be given back, so this may be the peak. */
void resident_before_fall(void);
/* At exit, or before an exec. */
void resident_finish(void);
/* The exec has failed. */
void resident_go_on(void);
