/* layout.h: which parts of the default report get room on the screen. */
#pragma once
#include "report/findings.h"
#include "report/text/output_buffer.h"

/* A finding or a section. */
struct laid_part {
    struct output_buffer buffer;
    int priority; /* an enum priority, or from layout_priority */
    bool hidden;
};

/* The head and the foot are always shown, so no warning is ever left out. */
struct layout {
    struct output_buffer head, foot;
    VEC(struct laid_part) parts; /* the findings, and then the sections */
    size_t finding_count;
    char *command; /* that shows all parts */
};

/* Of a finding, on a screen of `height` rows. */
int layout_priority(const struct findings *findings, size_t index, size_t height);
/* Hides what does not fit. */
void layout_fit(struct layout *layout, struct screen *screen);
/* Prints the rest, says what is hidden, and frees the layout. */
void layout_print(struct layout *layout, struct screen *screen);
