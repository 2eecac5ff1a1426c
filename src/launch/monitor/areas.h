/* areas.h: a running process's resident memory by kind of mapping, from /proc/PID/smaps. It is all
 * that a default run has if the process is killed, or has not ended yet. */
#pragma once
#include <stdbool.h>

#include "format/records/resident.h"

/* Fills in a record for TABLE_OUTSIDE_BREAKDOWN, but for its time. False if the process is gone. */
bool areas_read(uint32_t pid, struct breakdown_record *out);
