/* stacks.h: the call stacks that a failure shows. Libraries' frames are folded, and paths that
 * then read the same are shown together. Wrappers stay unless --fold names them. */
#pragma once
#include "report/report.h"

struct check_stack {
    struct ranking paths; /* largest first */
    int64_t value;
};

struct check_stacks {
    VEC(struct check_stack) list; /* largest first */
    uint32_t *ids;                /* for each path of the profile: equal if they read the same */
};

/* `paths` are ranked. */
struct check_stacks check_stacks_group(struct report *report, const struct ranking *paths);
void check_stacks_free(struct check_stacks *stacks);
/* Appends a line for each frame, from the innermost to main. */
void check_stack_append(char **text, struct report *report, const struct check_stack *stack);
