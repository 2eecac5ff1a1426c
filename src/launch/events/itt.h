/* itt.h: the launcher's part in Intel's ITT. */
#pragma once
#include "launch/environment.h"

/* Has the run tell this collector of the heap, if it can be loaded and takes ITT calls. */
bool itt_use_collector(const char *given, struct error *err);
/* With the ITT event, points instrumented code at the runtime. LD_PRELOAD must be set already. */
void itt_announce_runtime(environment *variables, const char *events);
