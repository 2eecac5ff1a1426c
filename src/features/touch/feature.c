#include "features/touch/feature.h"

enum { NOTABLE_UNTOUCHED = 1 << 20, NOTABLE_PINNED = 4 << 20 };

const struct feature feature_touch = {
    .metrics = {"page_faults", "touched_bytes", "untouched_bytes"},
    .views = {{"touch", "who first touched each allocation (-e MEMCENTRIC)", .run = touch_view}},
    .findings =
        {{"UNTOUCHED", find_untouched,
          .search = {"untouched_bytes", NOTABLE_UNTOUCHED, .most = MAX_TOUCH_FINDINGS},
          .style = STYLE_CYAN, .subject = SUBJECT_MEMORY, .weight = 2, .advise = advise_untouched,
          .meaning = "These pages of large blocks were never resident. They cost address space but "
                     "no memory, so the heap's figures overstate this place; a smaller request "
                     "would make them true."},
         {"PINNED", find_pinned,
          .search = {"pinned_bytes", NOTABLE_PINNED, .most = MAX_TOUCH_FINDINGS},
          .style = STYLE_YELLOW, .subject = SUBJECT_MEMORY, .weight = 2, .advise = advise_pinned,
          .advice = "allocate these blocks together, apart from short-lived ones",
          .meaning =
              "These live blocks lie scattered through memory that was freed, so the allocator "
              "cannot give it back."},
         {"ONE THREAD", find_one_thread, .style = STYLE_YELLOW, .advise = advise_one_thread,
          .advice = "let each thread initialise the part that it uses",
          .meaning =
              "A page lives on the NUMA node of the thread that first touches it. If other "
              "threads work on this memory, let each initialise the part that it will use. "
              "Below, the touching path comes first, and then the path that made the object."}},
    .totals = {{touch_totals, .rank = RANK_LAST}},
    .sections = {{touch_section, PRIORITY_ASKED_FOR, RANK_SECOND}},
    .json = {{"touch", .run = touch_json}},
    .page = {{"touches", .run = touch_page}},
};
