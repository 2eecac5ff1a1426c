/* text.h: what the views of first touches and of resident memory share, and give to others. */
#pragma once
#include "base/json.h"
#include "features/touch/sums.h"
#include "report/summary/summary.h"

summary_section touch_totals, touch_section, resident_section;
void touch_json(struct report *report, json_t *root);
void resident_json(struct report *report, json_t *root);

/* "fill grid.c:71 < setup < main". The caller frees it. */
char *touch_chain(struct report *report, uint32_t path);
/* "all of" or "93% of". */
struct figure touch_how_much(uint64_t part, uint64_t whole);

/* The character that stands for a thread in pictures. */
char touch_thread_symbol(const struct profile *profile, uint32_t thread);
/* Draws which thread touched which part, and with `nodes`, where each part lies. */
void touch_draw(struct report *report, const struct touch_picture *picture, bool nodes);
#define TOUCH_LEGEND                                                                           \
    "In a picture, a digit or letter is the thread or node of the first touch; * is several, " \
    ". is untouched, and - is resident with no touch seen."
