/* json.h: JSON values, for everything that writes JSON. */
#pragma once
#include <jansson.h>

/* A string from any bytes: those that are not UTF-8 become the text \xNN. NULL gives null. */
json_t *json_text(const char *text);
