/* absent.h: what the runtime cannot do on Windows, refused before the program starts. absent.c
 * also answers for launch/events/perf.h and launch/events/plugins.h. */
#pragma once
#include "base/error.h"

/* `name` is a built-in event's. */
bool event_is_on_windows(const char *name);
/* Validates a list that events_add made. */
bool events_are_on_windows(const char *list, struct error *err);
