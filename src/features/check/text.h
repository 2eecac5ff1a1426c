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

/* The words that the terminal and the JUnit file share. The caller frees each text. Single lines
 * are not yet safe; those that end in a line break are. */

struct figure check_figure(struct report *report, const struct check_item *item, int64_t value);
/* Appends `line`, made safe, and frees it. */
void check_add_line(char **text, const char *indent, char *line);

/* The command line, cut if it is very long. */
char *check_command(const struct process *process);
/* ./parser a.json (pid 4711) */
char *check_process_label(const struct process *process);

/* lost_bytes is 3.9 MiB, over the limit of 0 B */
char *check_headline(struct report *report, const struct check *check,
                     const struct check_item *item);
char *check_process_headline(struct report *report, const struct check *check,
                             const struct check_item *item, const struct process_verdict *verdict);

/* These give lines, or NULL if there is nothing to say. */

/* The processes and paths that answer for a failure. */
char *check_failure_text(struct report *report, const struct check *check,
                         const struct check_item *item);
char *check_process_paths(struct report *report, const struct check *check,
                          const struct check_item *item, const struct process_verdict *verdict);
/* What was amiss in how the runs ended. */
char *check_warnings(const struct check *check);
/* Which suppressions were used. Unless `lists_unused`, more than a few others are only counted. */
char *check_suppression_use(const struct check *check, bool lists_unused);
