/* costs.h: what the default report says of time, I/O and mappings. */
#pragma once
#include "report/findings.h"
#include "report/summary/summary.h"

summary_section time_totals, running_section, elapsed_section, waiting_section;
summary_section traffic_totals, read_section, written_section, mapped_section;

/* For a kind's `find`: adds the program's own functions that have the most of a metric, counting
 * the standard libraries' share as their callers'. Each is shown at its costliest line. */
struct cost_search {
    const struct finding_kind *kind;
    const char *metric;
    int64_t at_least;
    size_t most;
    const char *noun; /* follows the figure */
};
void costs_search(struct report *report, struct findings *findings,
                  const struct cost_search *search);

/* A metric's sites, with the standard libraries folded into their callers. */
struct sites *costs_sites(struct report *report, const struct metric *metric);
/* A heading and the largest of those sites, unless the metric is absent or 0. */
void costs_list(struct report *report, const char *heading, const char *metric, size_t limit);
/* Adds "LABEL FIGURE" to the totals and covers the metric's event. False if it is absent. */
bool costs_total(struct report *report, struct summary *summary, const char *label,
                 const char *metric);
