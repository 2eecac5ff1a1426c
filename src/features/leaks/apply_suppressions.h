/* apply_suppressions.h: applies suppressions to a loaded profile. It moves the leaks that they
 * cover (see suppressed.h) to metrics of their own, so that every view agrees with `cairn check`.
 */
#pragma once
#include "features/leaks/suppressions/suppressions.h"

/* These metrics, and a _count beside each, get what leaves those of memory that is not freed. */
#define METRIC_SUPPRESSED_LOST "suppressed_lost_bytes"
#define METRIC_SUPPRESSED_REACHABLE "suppressed_reachable_bytes"

/* Applies these rules and the profile's own. Changes nothing if there are none. Call it once,
 * before taking a pointer to a metric or a group. */
void profile_suppress(struct profile *profile, const struct suppressions *rules);
