/* frame_patterns.h: whether a suppression's pattern means a frame, or the allocator. */
#pragma once
#include "features/leaks/suppressions/frame_names.h"
#include "features/leaks/suppressions/suppressions.h"

/* A pattern, with the other spellings of the function that it names. */
struct prepared_pattern {
    enum pattern_kind kind;
    const char *text;
    char *glob;          /* for fnmatch; NULL if it can match nothing */
    char *bare;          /* a symbol without its version or suffix; NULL if it has a wildcard */
    char *plain;         /* that, as cairn shows it */
    char *signature;     /* that, with its parameters; NULL unless it is C++ */
    bool may_be_inlined; /* it may be the bare name of a call that another build inlined */
};

struct prepared_pattern pattern_prepare(const struct frame_pattern *pattern, bool may_be_inlined);
void pattern_free(struct prepared_pattern *pattern);

bool pattern_matches(const struct prepared_pattern *pattern, struct profile_names *names,
                     uint32_t frame);
/* Whether it names this inlined call as only a tool that reads inlined calls would. */
bool pattern_shows_inlining(const struct prepared_pattern *pattern, const struct profile *profile,
                            const struct frame *frame);
/* Whether it means the allocation function itself, which no call path includes. `functions` has an
 * ALLOCATOR_BIT for each that it may be. */
bool pattern_matches_allocator(const struct prepared_pattern *pattern, uint32_t functions);
