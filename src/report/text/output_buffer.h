/* output_buffer.h: text that is written first and shown later, once it is known how many rows it
 * takes. */
#pragma once
#include "report/text/screen.h"

struct output_buffer {
    char *text;
    size_t size, rows;
    FILE *displaced;
};

/* Between these, what is written to the screen goes into the buffer, which must not move. */
void output_buffer_begin(struct output_buffer *buffer, struct screen *screen);
void output_buffer_end(struct output_buffer *buffer, struct screen *screen);
/* Prints it if it is to be shown, and frees it. */
void output_buffer_finish(struct output_buffer *buffer, struct screen *screen, bool shown);
