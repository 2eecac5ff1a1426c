/* feature.h: memory over time. history.h reads one process's tables, timeline.h sums the processes,
 * and growth/ finds the call paths whose live bytes keep rising. */
#pragma once
#include "features/timeline/hosts.h"
#include "features/timeline/rows.h"
#include "report/feature.h"

/* Tables of the phases, markers, tasks, frames and counters. */
void timeline_events_print(struct report *report, const struct timeline *timeline);
/* The few tasks and frames that took longest. */
void timeline_events_brief(struct report *report, const struct timeline *timeline);
/* Measures the hosts, and prints a row for each. */
void hosts_print(struct report *report, struct hosts *hosts);

/* tables_page.c: adds the timeline view's tables of hosts, phases and tasks to a timeline's entry.
 */
void timeline_page_tables(struct report *report, const struct timeline *timeline,
                          struct json *entry);
/* growth/page.c: what the growth view says. Each growing place names its row, if it has one. */
struct json *growth_page(struct page *page, struct report *report,
                         const struct timeline_rows *rows);
/* {text, node, frame}: a label, with where it leads on the page. Frees `label`. */
struct json *timeline_page_label(struct page *page, struct report *report, uint32_t path,
                                 char *label);

view_printer growth_view, timeline_view;
summary_section over_time_section;
finder find_growing;
finding_adviser advise_growing;
json_writer growth_json, timeline_json;
page_writer timelines_page, range_page;
