/* outside_text.h: memory beyond the heap that cairn sees. */
#pragma once
#include "base/json.h"
#include "report/summary/summary.h"

/* After heap_totals, whose `all_clear` it withdraws. */
summary_section outside_totals;
void outside_json(struct report *report, json_t *root);
