/* feature.h: which thread first touched each page of an object, from the event MEMCENTRIC. On a
 * NUMA machine that decides where the page lives. The model is in touch.h and sums.h. */
#pragma once
#include "features/touch/sums.h"
#include "report/feature.h"

/* "all of" or "93% of". */
struct figure touch_how_much(uint64_t part, uint64_t whole);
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
