#include "features/leaks/feature.h"

#include "features/leaks/advice.h"

enum { NOTABLE_REACHABLE = 1 << 20 };

const struct feature feature_leaks = {
    .metrics = {"lost_bytes", "lost_count", "indirect_bytes", "indirect_count", "reachable_bytes",
                "reachable_count"},
    .findings =
        {{"LOST", find_lost, .style = STYLE_RED, .rank = RANK_FIRST, .subject = SUBJECT_MEMORY,
          .weight = 8, .is_fault = true, .advise = advise_lost,
          .meaning =
              "No pointer leads to the blocks that this place allocated, so they can never be "
              "freed. Any blocks that only they lead to are lost with them, and are counted here."},
         {"NOT FREED", find_not_freed, .search = {"leaked_bytes", 1, .most = 3, .own_only = true},
          .style = STYLE_RED, .rank = RANK_THIRD, .subject = SUBJECT_MEMORY,
          .joined_as = "not freed", .weight = 2, .advise = advise_kept,
          .meaning = "These blocks were still allocated when the profile ended, and no scan could "
                     "tell whether they are lost. That is a leak if the amount grows with the work "
                     "done; a cache that is left to the kernel is harmless."},
         {"REACHABLE", findings_by_site,
          .search = {"reachable_bytes", NOTABLE_REACHABLE, .most = 1, .own_only = true},
          .style = STYLE_PLAIN, .subject = SUBJECT_MEMORY, .joined_as = "reachable at the end",
          .weight = 0.5, .advise = advise_kept,
          .meaning =
              "These blocks were not freed, but the program still had pointers to them. That "
              "is harmless unless the amount grows with the work done."}},
    .json = {{"leaks", leaks_json, RANK_LAST}},
    .heap_page = {{"suppressed", .run = suppressed_page}},
    .add_notices = leaks_add_notices,
    .filter_findings = leaks_drop_suppressed,
};
