#include "features/jobs/feature.h"

const struct feature feature_jobs = {
    .views = {{"hosts", "memory in use at one moment, on each host of a job", .run = hosts_view},
              {"imbalance", "the paths that differ most between ranks, processes or threads",
               .run = imbalance_view}},
    .sections = {{imbalance_section, PRIORITY_ALERT, RANK_LAST}},
    .json = {{"imbalance", .run = imbalance_json}, {"hosts", .run = hosts_json}},
    .page = {{"outcome", .run = outcome_page}, {"merged", .run = merged_page}},
    .heap_page = {{"compared", compared_page, RANK_LAST},
                  {"imbalances", imbalances_page, RANK_LAST}},
};
