/* events.h: the events that a person asked for, validated before the program starts. */
#pragma once
#include <stddef.h>

#include "base/error.h"

/* The name and summary of a built-in event, or NULL past the last. */
const char *events_describe(size_t index, const char **summary);
/* How its period is written: "[@SIZE]", or "". */
const char *events_period_syntax(size_t index);

/* Makes another name known to events_add, which passes its period on as it was typed. */
void events_offer(const char *name);
/* The period of perf events that are added later without one. The text must last. */
void events_set_perf_period(const char *period);

/* Appends the events in `given`, which commas may separate, to `*list` in the runtime's spelling.
 * `*list` is NULL or allocated. */
bool events_add(char **list, const char *given, struct error *err);
/* The value of SETTING_PERF for the events that have been added, or NULL if they need none. */
const char *events_perf_setting(void);
