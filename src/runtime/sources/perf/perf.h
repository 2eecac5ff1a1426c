/* perf.h: the source that makes a metric of any perf event that was asked for by name. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

extern INTERNAL const struct cairn_source perf_source;
