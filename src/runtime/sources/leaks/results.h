/* results.h: a scan's result, in the profile. Context: under the runtime's lock. */
#pragma once
#include "format/leaks.h"
#include "runtime/sources/leaks/scan.h"

/* False if there is no room for the metrics. */
bool verdict_declare(void);
/* Replaces the figures, and gives them these metric flags. False if there is no room. */
bool verdict_publish(const struct losses *losses, uint32_t flags);
/* Any outcome but SCAN_DONE makes the figures unknown. */
void verdict_conclude(struct scan_record record);
