/* touch.h: MEMCENTRIC, the source that tells who first touched which object, what was never
 * touched, and where resident memory went. */
#pragma once
#include "cairn/perf.h"
#include "runtime/util/compiler.h"

extern INTERNAL const struct cairn_source touch_source;

/* In a perf handler: `path`, beneath the object that holds the sample's data address. Just `path`
 * if the sample has no address, or MEMCENTRIC is off. */
cairn_context touch_attribute(const struct cairn_perf_sample *sample, cairn_context path);
