/* selection.h: the part of a profile that a command looks at. */
#pragma once
#include "model/profile.h"

enum filter_kind { FILTER_PROCESS, FILTER_THREAD, FILTER_FUNCTION, FILTER_MODULE, FILTER_KINDS };

/* A figure is kept if it matches some filter of each kind that is used. */
struct filter {
    enum filter_kind kind;
    const char *pattern;
};

struct selection {
    const struct profile *profile;
    const char *heap;
    bool *processes, *threads;
    bool *paths;       /* NULL keeps all */
    char *description; /* of the filters and the heap; NULL if there are none */
    /* The options that a command needs to show the same, as " --thread 7 --fold get": filters,
     * folding and suppressions, but not the heap. NULL if there are none. */
    char *options;
};

/* Times count from the start of the selection's first process. */
struct time_range {
    int64_t from_ns, to_ns;
};
#define WHOLE_RUN ((struct time_range){0, INT64_MAX})

/* All of the malloc heap and of the metrics of no heap. */
void selection_init(struct selection *selection, const struct profile *profile);
void selection_free(struct selection *selection);
/* These refuse a name that matches nothing. */
bool selection_filter(struct selection *selection, const struct filter *filters, size_t count,
                      struct error *err);
bool selection_set_heap(struct selection *selection, const char *heap, struct error *err);

/* NOLINTBEGIN(bugprone-macro-parentheses): `item` is a name that the loop declares */
#define SELECTION_EACH_PROCESS(item, selection)     \
    VEC_EACH(item, (selection)->profile->processes) \
        if ((selection)->processes[item - (selection)->profile->processes.items])
/* NOLINTEND(bugprone-macro-parentheses) */

/* The same selection, kept to one process. Free its `processes` alone. */
struct selection selection_of_process(const struct selection *selection, uint32_t process);
/* The selected process that started first.  */
const struct process *selection_first_process(const struct selection *selection);

/* Whether a filter on threads or paths leaves only a part of some process. */
bool selection_splits_processes(const struct selection *selection);

/* The selected heap's metric of that name, or NULL. */
const struct metric *selection_metric(const struct selection *selection, const char *name);
/* The same, but NULL also if no selected process has figures for it. */
const struct metric *selection_measured(const struct selection *selection, const char *name);
/* X_count for X_bytes, if it was measured. */
const struct metric *selection_counter(const struct selection *selection,
                                       const struct metric *metric);
/* The same for a name that a person typed; NULL picks the default. Refuses one with no figures. */
const struct metric *selection_choose_metric(const struct selection *selection, const char *name,
                                             struct error *err);
/* The most telling metric of an event, or with NULL of all events. NULL if there is none. */
const struct metric *selection_lead_metric(const struct selection *selection, const char *event);
/* Whether views that list every metric list this one. */
bool selection_lists(const struct selection *selection, const struct metric *metric);

/* The METRIC_MARKS of a metric over the selected processes. */
uint32_t selection_marks(const struct selection *selection, const struct metric *metric);
/* Summed over the selected processes, whatever the other filters. */
uint64_t selection_statistic(const struct selection *selection, size_t statistic);
