/* json.h: cairn report --json, and the pieces that the features' keys share. */
#pragma once
#include "base/json.h"
#include "report/report.h"

void json_report(struct report *report);

/* The names of a call path's functions, outermost first. */
struct json *json_call_path(const struct profile *profile, uint32_t path);
/* Sets a frame's function, file and line in the object, and returns the object. */
struct json *json_set_place(struct json *object, const struct profile *profile, uint32_t frame);
/* Null if the value is not known. */
struct json *json_integer_if(bool is_known, uint64_t value);
