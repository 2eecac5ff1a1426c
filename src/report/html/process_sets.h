/* process_sets.h: an answer for each set of processes that the page's filters can choose, for what
 * the page cannot get by adding up rows. web/src/model/process-sets.js looks them up. */
#pragma once
#include "report/html/page.h"

/* A verdict or a peak takes a pass over every process, so only so many sets of a kind get one. */
enum { SETS_WITH_TOTALS = 500 };

struct process_set {
    const struct selection *whole; /* of the page */
    bool is_whole;
    size_t larger; /* how many hosts, ranks or processes have a larger resident peak */
    void *context;
};

/* Is called with `report->selection` narrowed to the set. Returns an object, or NULL for none. */
typedef struct json *process_set_writer(struct page *page, struct report *report,
                                        const struct process_set *set);

/* A list of the writer's objects, each with its `processes`: for the whole selection, and then for
 * each host, rank and process, as far as a few thousand of the largest. */
struct json *page_by_process_set(struct page *page, struct report *report,
                                 process_set_writer *write, void *context);
