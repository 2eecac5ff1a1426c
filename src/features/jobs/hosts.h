/* hosts.h: the memory that each host of a job had in use at one moment. */
#pragma once
#include "report/json.h"

/* Prints nothing unless the selection has several hosts. */
void hosts_section(struct report *report);
/* Adds nothing unless the selection has ranks, or several hosts. */
void hosts_json(struct report *report, json_t *root);
