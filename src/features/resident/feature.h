/* feature.h: why the resident size is not the heap's size. resident.h splits it into parts, and
 * outside.h finds the processes whose memory mostly lies outside the heaps that cairn sees. */
#pragma once
#include "features/resident/outside.h"
#include "features/resident/resident.h"
#include "report/feature.h"

const struct outside *outside_in(struct report *report);

view_printer resident_view;
summary_section resident_section;
summary_section outside_totals; /* after the heap's, whose `all_clear` it withdraws */
finder find_outside;
json_writer resident_json, outside_json;
page_writer resident_page, outside_page;
