/* summary.h: the default report. A section is a function, and one row in summary.c's table; it
 * prints nothing unless its event ran and it has something to say. */
#pragma once
#include "report/report.h"

struct summary {
    char *totals;              /* the second line, which sections before print_header add to */
    const char *all_clear;     /* what to say if there are no findings */
    const char *caveat;        /* why the heap's verdict does not cover all memory, or NULL */
    char *suppressed;          /* a line on what suppressions took out of the figures, or NULL */
    VEC(const char *) covered; /* events with sections of their own; the rest get a plain table */
    size_t finding_count;
    bool has_sections; /* between the findings and the quality */
};

void summary_free(struct summary *summary);

typedef void summary_section(struct report *report, struct summary *summary);
summary_section heap_totals, heap_peak_section, quality_section;

/* Adds what is lost and not freed to the totals, and sets `all_clear`, `caveat` and `suppressed`.
 */
void lost_totals(struct report *report, struct summary *summary, const struct metric *leaked);

void summary_covers(struct summary *summary, const char *event);
/* Adds a separator if the line has begun, and returns `line`. */
char **summary_clause(char **line);
void summary_heading(struct report *report, const char *heading);
struct figure summary_total(struct report *report, const struct metric *metric);
/* The same for a part of that total. */
struct figure summary_with_margin(struct report *report, const struct metric *metric,
                                  int64_t total);
void summary_notices(struct report *report, size_t limit);
