/* folding.h: which frame of a call path its figures are attributed to. That frame is the path's
 * site, and is said to answer for it. For allocations it is the innermost frame outside allocator
 * wrappers and the standard libraries, whose frames are folded into their caller. */
#pragma once
#include "model/selection.h"

enum frame_role { ROLE_OWN, ROLE_LIBRARY, ROLE_WRAPPER };

struct folding {
    uint8_t *roles;  /* an enum frame_role for each frame */
    uint32_t *sites; /* for each path: itself, or the start of it that answers for it */
    bool *system;    /* for each path: the C or C++ library holds this memory for itself */
};

/* `names` are functions to treat as wrappers, as for naming_matches. */
struct folding *folding_new(const struct profile *profile, bool automatic, const char *const *names,
                            size_t name_count);
void folding_free(struct folding *folding);

/* Whether it is in a language's standard library, or in the allocator's. */
bool frame_is_library(const struct profile *profile, const struct frame *frame);
/* Whether it is a standard form of operator new, as those that Valgrind and LeakSanitizer replace.
 */
bool frame_is_operator_new(const struct profile *profile, const struct frame *frame);

/* Marks the functions that seem to allocate on their callers' behalf. The caller frees it. */
bool *wrappers_find(const struct profile *profile);
