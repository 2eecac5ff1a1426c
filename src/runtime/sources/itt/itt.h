/* itt.h: Intel's ITT in both directions. docs/instrumenting.md explains it. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

/* The ITT event: cairn is the collector for the program's own instrumentation. */
extern INTERNAL const struct cairn_source itt_source;
/* With SETTING_ITT_COLLECTOR, the first keeps heap events until the second has loaded it. */
extern INTERNAL const struct cairn_source itt_emitter_source, itt_loader_source;
