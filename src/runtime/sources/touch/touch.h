/* touch.h: MEMCENTRIC, the source that tells who first touched which object, what was never
 * touched, and where resident memory went.
 *
 * A perf event reports each page fault with its address. The fault is charged both to the call path
 * that made it, and to the origin of the object there: the path that allocated or mapped it. */
#pragma once
#include "cairn/perf.h"
#include "runtime/util/compiler.h"

extern INTERNAL const struct cairn_source touch_source;

/* In a perf handler: `path`, beneath the object that holds the sample's data address. Just `path`
 * if the sample has no address, or MEMCENTRIC is off. */
cairn_context touch_attribute(const struct cairn_perf_sample *sample, cairn_context path);
