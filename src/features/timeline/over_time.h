/* over_time.h: what the default report and its JSON take from the timeline and the named heaps. */
#pragma once
#include "report/json.h"
#include "report/summary/summary.h"

summary_section over_time_section, named_heaps_section;
void timeline_json(struct report *report, json_t *root);
void growth_json(struct report *report, json_t *root);
