/* feature.h: memory over time. history.h reads one process's tables, timeline.h sums the processes,
 * and growth/ finds the call paths whose live bytes keep rising. */
#pragma once
#include "features/timeline/hosts.h"
#include "features/timeline/timeline.h"
#include "report/feature.h"

/* Tables of the phases, markers, tasks, frames and counters. */
void timeline_events_print(struct report *report, const struct timeline *timeline);
/* The few tasks and frames that took longest. */
void timeline_events_brief(struct report *report, const struct timeline *timeline);
/* Measures the hosts, and prints a row for each. */
void hosts_print(struct report *report, struct hosts *hosts);

view_printer growth_view, timeline_view;
summary_section over_time_section;
finder find_growing;
finding_adviser advise_growing;
json_writer growth_json, timeline_json;
page_writer timelines_page;
