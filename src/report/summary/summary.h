/* summary.h: the default report: a header with the totals, the findings, the features' sections,
 * and the quality of the profile. It is cut to fit the screen. */
#pragma once
#include "report/report.h"

struct summary {
    char *totals;              /* the second line, which features add to */
    const char *all_clear;     /* that nothing leaked, or NULL */
    const char *caveat;        /* why having no findings proves little, or NULL */
    char *remark;              /* a line below the totals, or NULL */
    VEC(const char *) covered; /* events with sections of their own; the rest get a plain table */
    size_t finding_count;
    bool has_sections; /* between the findings and the quality */
};

void summary_free(struct summary *summary);

typedef void summary_section(struct report *report, struct summary *summary);
summary_section quality_section;

/* Says that the event has a section of its own. */
void summary_covers(struct summary *summary, const char *event);
/* Adds a separator if the line has begun, and returns `line`. */
char **summary_clause(char **line);
/* Adds "LABEL FIGURE" to the totals and covers the metric's event. False if it is absent. */
bool summary_add_total(struct report *report, struct summary *summary, const char *label,
                       const char *name);
/* A heading and a metric's largest sites, with the standard libraries folded into their callers.
 * Prints nothing if the metric is absent or 0. */
void summary_list_sites(struct report *report, const char *heading, const char *name, size_t limit);
/* A line of the section on quality. */
void summary_explain(struct report *report, const char *text);
void summary_heading(struct report *report, const char *heading);
struct figure summary_total(struct report *report, const struct metric *metric);
/* The same for a part of that total. */
struct figure summary_with_margin(struct report *report, const struct metric *metric,
                                  int64_t total);
void summary_notices(struct report *report, size_t limit);
