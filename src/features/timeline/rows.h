/* rows.h: the timeline as the terminal and the page show it. Its call paths are added up by the
 * frame that answers for them, as in the other views. Those that keep growing have a row of their
 * own, however small, and even if a larger cache comes from the same line. */
#pragma once
#include "features/timeline/growth/places.h"
#include "features/timeline/timeline.h"

#define TIMELINE_NO_READINGS                                                                      \
    "Call paths were measured only at the peak and the end: the run was too short for cairn run " \
    "to read them meanwhile, or was made without it."
#define TIMELINE_BY_PROCESS                                                                      \
    "Memory over time is kept for whole processes, so a filter by thread narrows only markers, " \
    "tasks and frames."

struct timeline_row {
    const struct timeline_path *path;
    char *label;
    const struct place *growing; /* or NULL */
};

struct timeline_kill {
    int64_t time_ns;
    char *text; /* "server, pid 47 was killed by SIGKILL, and was last seen at 3.2 s." */
};

struct timeline_rows {
    struct timeline *timeline;
    struct growth growth; /* within the report's range */
    struct places growing;
    VEC(struct timeline_row) list;   /* one for each of the timeline's paths */
    VEC(struct timeline_kill) kills; /* by time */
};

/* With so many of the largest places in the report's range, and of the fastest growing. If
 * `largest` is 0, there are no rows and no growth. */
struct timeline_rows *timeline_rows_new(struct report *report, size_t largest, size_t growing);
void timeline_rows_free(struct timeline_rows *rows);

/* Whether a filter leaves out threads whose memory the timeline still counts. */
bool timeline_ignores_threads(const struct selection *selection);
