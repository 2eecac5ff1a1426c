/* imbalance_text.h: the comparison of ranks, processes and threads, outside its own view. */
#pragma once
#include "report/json.h"
#include "report/summary/summary.h"

/* One line for each metric in which some of a job's ranks stand out. */
summary_section imbalance_section;
void imbalance_json(struct report *report, json_t *root);
