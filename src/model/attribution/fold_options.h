/* fold_options.h: what --own, --fold and --no-fold ask for. */
#pragma once
#include "model/profile.h"

struct fold_options {
    bool keep_frames;           /* fold nothing that is not named */
    VEC(const char *) wrappers; /* as for naming_matches */
    VEC(const char *) own;      /* see own_prefix.h */
};

extern const struct fold_options fold_defaults;

/* Refuses a wrapper that none of the profiles has. An unmatched --own gets only a warning, as that
 * code may just have allocated nothing in this run. */
bool fold_options_validate(const struct fold_options *options,
                           const struct profile *const *profiles, size_t count, struct error *err);
/* For where a run or a verdict must not be lost over such options: only warns. */
void fold_options_complain(const struct fold_options *options, const struct profile *profile);
/* A copy without the options that name nothing. */
struct fold_options fold_options_matching(const struct fold_options *options,
                                          const struct profile *profile);
void fold_options_free(struct fold_options *options);
