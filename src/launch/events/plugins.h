/* plugins.h: the plugins that a person asked for, tried before the program starts. Each is loaded
 * in a process of its own, where a crash or a hang harms nothing. */
#pragma once
#include <stddef.h>

#include "base/error.h"

/* Adds a plugin to SETTING_PLUGINS in our environment, and offers its events to events_add. */
bool plugins_add(const char *file, struct error *err);
/* Asks the plugins about their events and periods in a list that events_add made. */
bool plugins_validate_events(const char *list, struct error *err);
size_t plugins_count(void);
