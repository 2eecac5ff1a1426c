#include "features/timeline/feature.h"

const struct feature feature_timeline = {
    .views = {{"growth", "call paths whose live bytes keep rising, and how fast", growth_view,
               .uses_range = true},
              {"timeline", "memory over time, with phases, markers, tasks and counters",
               timeline_view, .uses_range = true}},
    .findings =
        {{"GROWING", find_growing, .style = STYLE_RED, .rank = RANK_SECOND,
          .subject = SUBJECT_MEMORY, .joined_as = "", .weight = 4, .is_fault = true,
          .advise = advise_growing,
          .meaning =
              "What this place holds rose for most of the run, and was still rising at its end. In "
              "a program that keeps running that is a leak, even if it is all freed at exit."}},
    .sections = {{over_time_section, PRIORITY_USUAL, RANK_FIRST}},
    .json = {{"growth", .run = growth_json}, {"timeline", .run = timeline_json}},
    .page = {{"range", .run = range_page}},
    .heap_page = {{"timelines", .run = timelines_page}},
};
