/* feature.h: which thread first touched each page of an object, from the event MEMCENTRIC. On a
 * NUMA machine that decides where the page lives. The model is in touch.h and sums.h. */
#pragma once
#include "features/touch/sums.h"
#include "report/feature.h"
#include "report/general/path_labels.h"

/* words.c. The caller frees text that is not const. */

/* Library frames are folded as in allocations: a page that memset touched is its caller's. */
struct path_labels touch_labels(struct report *report);
/* "0-3,8", with "?" for an unknown node. */
char *touch_cpu_list(const struct touch_sum *sum);
char *touch_node_list(const struct touch_sum *sum);
/* "in 2 large blocks", to follow their size. */
char *touch_object_words(const struct touch_origin *origin);
/* ", all on NUMA node 0", to follow the total; or "" if the nodes differ. */
const char *touch_node_words(const struct touches *touches);
/* Sentences on who touched it, and on the pages that nobody was seen to; or NULL. */
char *touch_who_words(struct report *report, const struct touches *touches,
                      const struct touch_origin *origin);
char *touch_residency_words(struct screen *screen, const struct touches *touches,
                            const struct touch_origin *origin);
/* "all of" or "93% of". */
struct figure touch_how_much(uint64_t part, uint64_t whole);

/* picture.c */

/* The character that stands for a thread in pictures. */
char touch_thread_symbol(const struct profile *profile, uint32_t thread);
/* Draws which thread touched which part, and with `nodes`, where each part lies. */
void touch_draw(struct report *report, const struct touch_picture *picture, bool nodes);

enum { MAX_TOUCH_FINDINGS = 2 }; /* of each kind */

view_printer touch_view;
summary_section touch_totals, touch_section;
finder find_untouched, find_pinned, find_one_thread;
finding_adviser advise_untouched, advise_pinned, advise_one_thread;
json_writer touch_json;
page_writer touch_page;
