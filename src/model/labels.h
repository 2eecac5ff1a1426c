/* labels.h: short names for functions and places, of which no two in a profile read the same.
 *
 * A label leaves out template arguments, folders and the module, and gets back just enough of them
 * to differ from its namesakes. The caller frees each one. */
#pragma once
#include "model/profile.h"

/* Pool<>::add, or Pool<int>::add if there are several. Enough for a caller in a chain. */
char *function_label(const struct profile *profile, uint32_t function);
/* For a row of its own: also with the module, if another has such a function. */
char *function_row_label(const struct profile *profile, uint32_t function);
/* parse http.c:88 */
char *frame_label(const struct profile *profile, uint32_t frame);
/* The end of the frame's file that its label has; points into the frame's text. NULL if none. */
const char *frame_file_label(const struct profile *profile, uint32_t frame);
/* Takes in the folders of `file` before `end` until the other file does not end in the same way. */
const char *file_distinct_end(const char *file, const char *end, const char *other);

/* The one frame that stands for a place. A line has several frames if its function was inlined into
 * some callers and not into others. */
uint32_t frame_place(const struct profile *profile, uint32_t frame);

void label_index_free(struct label_index *index);
