/* output_buffer.h: text that is written first and shown later, once it is known how many rows it
 * takes. */
#pragma once
#include "report/text/screen.h"

struct draft {
    char *text;
    size_t size, rows;
    FILE *displaced;
};

/* Between these, what is written to the screen goes into the draft, which must not move. */
void draft_begin(struct draft *draft, struct screen *screen);
void draft_end(struct draft *draft, struct screen *screen);
/* Prints it if it is to be shown, and frees it. */
void draft_finish(struct draft *draft, struct screen *screen, bool shown);
