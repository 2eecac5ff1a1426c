/* json.h: the report for scripts. A feature adds its key with a row in json.c's table. */
#pragma once
#include <jansson.h>

#include "report/report.h"

void json_report(struct report *report);

/* A string from any bytes: those that are not UTF-8 become the text \xNN. NULL gives null. */
json_t *json_text(const char *text);

void findings_json(struct report *report, json_t *root);
void leaks_json(struct report *report, json_t *root);
