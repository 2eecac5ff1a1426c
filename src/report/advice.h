/* advice.h: choosing a finding's advice by its language, and by what its line calls. */
#pragma once
#include "report/findings.h"

/* The first rule of a table that fits is taken. A table ends with a row of zeros. */
struct advice_rule {
    /* Shell patterns, separated by spaces, for a library function without its template arguments
     * or the C library's private prefixes. One that ends in .rs is for its file. `new` and `new[]`
     * are the operators. NULL fits any call, and none. */
    const char *calls;
    const char *advice;
    enum language language; /* of the finding's line; LANGUAGE_OTHER fits any */
};

enum advice_depth {
    ADVICE_OUTERMOST, /* only the library function that the program's own code called */
    ADVICE_ANY_DEPTH, /* also those that it calls in turn */
};

/* The advice of the rule that fits at least half of the finding's figure, or NULL. */
const char *advice_choose(const struct report *report, const struct finding *finding,
                          const struct advice_rule *rules, enum advice_depth depth);
/* The same for one call path, by the outermost library function. */
const char *advice_for_path(const struct report *report, const struct folding *folding,
                            uint32_t path, const struct advice_rule *rules);

/* Ends the finding's details with "PURPOSE: cairn report PROFILE OPTIONS". The caller must know
 * that these options work on this profile. */
void advice_point_to(const struct report *report, struct finding *finding, const char *purpose,
                     const char *options);
