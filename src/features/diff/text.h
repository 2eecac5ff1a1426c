/* text.h: what changed between two profiles, for a person and for a script. */
#pragma once
#include "features/diff/diff.h"
#include "report/report.h"

struct diff_view {
    const struct diff *diff;
    struct report reports[DIFF_SIDES]; /* output goes to the new side's screen */
    const struct diff_metric *metric;  /* NULL for the most telling ones */
    size_t limit;                      /* rows; 0 for the default */
    size_t depth;                      /* the functions that tell two rows apart; 0 likewise */
};

void diff_print(struct diff_view *view);
void diff_json(struct diff_view *view);

/* Why the comparison is less than whole, beyond each profile's own notices: one for each of its
 * doubts, and then the lesser ones. Free each, then all. */
typedef VEC(char *) diff_remarks;
diff_remarks diff_remarks_of(const struct diff *diff);

struct html_options;
bool diff_page(struct diff_view *view, const struct html_options *options, struct error *err);
