/* events_text.h: tables of what a program said it was doing, within the report's range. */
#pragma once
#include "features/timeline/timeline.h"
#include "report/report.h"

/* Phases, markers, tasks, frames and counters. */
void timeline_events_print(struct report *report, const struct timeline *timeline);
/* The few tasks and frames that took longest. */
void timeline_events_brief(struct report *report, const struct timeline *timeline);
