/* processes.h: for check.c, the verdict of each process on one limit. */
#pragma once
#include "features/check/check.h"

/* The growth that is allowed over a baseline. */
struct tolerance {
    double fraction;
    int64_t amount;
};

int64_t tolerance_limit(const struct tolerance *tolerance, int64_t baseline);

/* Whether the metric of that name comes from the leak scan. */
bool check_needs_scan(const char *name);
/* Whether the process lacks the figure only because the run stopped it. */
bool check_skips(const struct check *check, uint32_t process, const struct metric *metric);
/* Names the processes of `selection` that lack the figure, with the first one's cause and remedy.
 * NULL if no process is to blame. Free it. */
char *check_processes_why_unknown(const struct check *check, const struct selection *selection,
                                  const struct metric *metric);

/* For a total that has been judged. Gives no verdicts where the profile cannot tell the processes'
 * parts. */
void check_processes_total(const struct check *check, struct check_item *item);
/* Also sets the item's figures. `tolerance` is NULL for a budget. False if some processes' peaks
 * cannot be told apart; there are then verdicts only for those that failed. */
bool check_processes_peak(const struct check *check, struct check_item *item,
                          const struct tolerance *tolerance);
void check_processes_free(struct check_item *item);
