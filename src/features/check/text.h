/* text.h: the result of a check, for people, for CI servers, and as rules that would suppress it.
 */
#pragma once
#include "features/check/check.h"
#include "report/report.h"

/* These take the report's selection to be the check's, and write to its screen. */
void check_print(struct report *report, const struct check *check);
void check_write_junit(struct report *report, const struct check *check);
void check_write_suppressions(struct report *report, const struct check *check);

/* What stands in the two files until the run is checked, or if it never is. */
void check_write_pending_junit(FILE *out);
void check_write_pending_suppressions(FILE *out);
