/* json.h: cairn report --json, and the pieces that the features' keys share. */
#pragma once
#include "base/json.h"
#include "report/report.h"

void json_report(struct report *report);

/* The names of a call path's functions, outermost first. */
json_t *json_call_path(const struct profile *profile, uint32_t path);
/* A frame's function, file and line, followed by the members of `more`, which it takes. */
json_t *json_place(const struct profile *profile, uint32_t frame, json_t *more);
/* Null if the value is not known. */
json_t *json_integer_if(bool is_known, uint64_t value);
