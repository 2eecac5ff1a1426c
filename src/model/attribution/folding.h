/* folding.h: which frame of a call path its figures are attributed to. That frame is the path's
 * site, and is said to answer for it. It is the innermost frame of the user's own code (origins.h)
 * that is not an allocator's wrapper; the frames beneath it are folded into it. A path with none
 * keeps its innermost frame of the most telling origin. */
#pragma once
#include "model/attribution/library_names.h"
#include "model/selection.h"

/* A packaged program's libraries are as much its subject as it is, so their role there is OWN. */
enum frame_role { ROLE_OWN, ROLE_LIBRARY, ROLE_WRAPPER };

struct folding {
    uint8_t *roles;  /* an enum frame_role for each frame */
    uint32_t *sites; /* for each path: itself, or the start of it that answers for it */
    bool *system;    /* for each path: the C or C++ library holds this memory for itself */
};

/* What is folded without being named. */
enum fold_level {
    FOLD_NOTHING,
    FOLD_STANDARD,  /* wrappers and the standard libraries, but no third party's code */
    FOLD_LIBRARIES, /* the standard libraries and third-party code, but no wrappers */
    FOLD_ALL,
    FOLD_LEVELS
};

/* What the user asked for. */
struct fold_options {
    bool keep_frames;           /* every level is FOLD_NOTHING */
    VEC(const char *) wrappers; /* as for naming_matches */
    VEC(const char *) own;      /* see own_prefix.h */
};

extern const struct fold_options fold_defaults;

struct folding *folding_new(const struct profile *profile, enum fold_level level,
                            const struct fold_options *options);
void folding_free(struct folding *folding);

/* For the first option that names nothing in any of the profiles, says so and returns false. */
bool fold_options_validate(const struct fold_options *options,
                           const struct profile *const *profiles, size_t count, struct error *err);
/* The same as a warning, for where a run or a verdict must not be lost over it. */
void fold_options_complain(const struct fold_options *options, const struct profile *profile);
void fold_options_free(struct fold_options *options);

/* Marks the functions that seem to allocate on their callers' behalf. `origins` has an enum origin
 * for each frame. The caller frees the result. */
bool *wrappers_find(const struct profile *profile, const uint8_t *origins);
