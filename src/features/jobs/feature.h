/* feature.h: runs of many processes, such as the ranks of an MPI job: how a metric differs between
 * them (imbalance.h), and what each host had in use. */
#pragma once
#include "features/jobs/imbalance.h"
#include "report/feature.h"
#include "report/general/path_labels.h"

enum { IMBALANCE_PATHS = 8 }; /* shown for each set of peers, unless --limit is given */

struct compared {
    const struct metric **items;
    size_t count, capacity;
};
/* Unless one was chosen: what was not freed, and each event's most telling metric. */
struct compared metrics_to_compare(const struct report *report);
bool has_several_ranks(const struct selection *selection);
/* For the first `limit` of the set's paths. */
struct path_labels uneven_path_labels(struct report *report, const struct metric *metric,
                                      const struct peer_set *peer_set, size_t limit);

view_printer hosts_view, imbalance_view;
summary_section imbalance_section; /* a line for each metric in which some ranks stand out */
json_writer imbalance_json, hosts_json;
page_writer outcome_page, merged_page, compared_page, imbalances_page;
