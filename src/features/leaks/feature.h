/* feature.h: the blocks that were never freed. A scan at exit finds those that are lost, to which
 * no pointer leads; the rest are reachable. Suppressions are rules that take known leaks out of the
 * figures. The model is in losses.h, leaks.h, suppressed.h and apply_suppressions.h. */
#pragma once
#include "features/leaks/leaks.h"
#include "report/feature.h"

/* The leaks, with each call path replaced by the frame that answers for it. */
struct placed_leaks {
    struct losses losses;
    uint32_t *frames;   /* for each path, the frame that answers for it */
    struct leaks leaks; /* whose places are frames */
};

struct placed_leaks place_leaks(struct report *report, const struct metric *lost);
void placed_leaks_free(struct placed_leaks *placed);

/* "suppressed 100 B lost in 1 block", which the caller frees; NULL if nothing was. */
char *leaks_suppressed_text(const struct selection *selection);
/* Adds what is lost and not freed to the heap's totals, and gives the summary its verdict. */
void leaks_totals(struct report *report, struct summary *summary, const struct metric *leaked);
void leaks_add_notices(struct notices *notices, const struct selection *selection);
void leaks_drop_suppressed(struct report *report, struct findings *findings);

finder find_lost, find_not_freed;
json_writer leaks_json;
page_writer suppressed_page;
