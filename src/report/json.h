/* json.h: the report for scripts. A feature adds its key with a row in json.c's table. */
#pragma once
#include "base/json.h"
#include "report/report.h"

void json_report(struct report *report);

void findings_json(struct report *report, json_t *root);
void leaks_json(struct report *report, json_t *root);
