/* check.h: the result of a check, for people, for CI servers, and as rules that would excuse it. */
#pragma once
#include "model/check.h"
#include "views/report.h"

/* These take the report's selection to be the check's, and write to its screen. */
void check_print(struct report *report, const struct check *check);
void check_write_junit(struct report *report, const struct check *check);
void check_write_suppressions(struct report *report, const struct check *check);

/* Text for the first two, which the caller frees; it is not yet safe. */

/* lost_bytes is 3.9 MiB, over the limit of 0 B */
char *check_headline(struct report *report, const struct check_item *item);
/* Lines that give the guilty paths; NULL if there are none. */
char *check_guilty_paths(struct report *report, const struct check *check,
                         const struct check_item *item);
/* Lines that say what was amiss in how the runs ended; NULL if nothing was. */
char *check_warnings(const struct check *check);
/* Lines that say which suppressions were used; NULL if there are none. */
char *check_suppression_use(const struct check *check);
