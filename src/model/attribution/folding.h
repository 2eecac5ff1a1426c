/* folding.h: which frame of a call path its figures are attributed to. That frame is the path's
 * site, and is said to answer for it. It is the innermost frame of the user's own code
 * (provenance.h) that is not an allocator's wrapper or a memberwise copy (copies.h); the frames
 * beneath it are folded into it. A path with none keeps its innermost frame of the most telling
 * provenance. */
#pragma once
#include "model/attribution/fold_options.h"
#include "model/attribution/library_names.h"
#include "model/selection.h"

/* A packaged program's libraries are as much its subject as it is, so their role there is OWN. */
enum frame_role { ROLE_OWN, ROLE_LIBRARY, ROLE_WRAPPER };

struct folding {
    uint8_t *roles;  /* an enum frame_role for each frame */
    uint32_t *sites; /* for each path: itself, or the start of it that answers for it */
    uint32_t *calls; /* for each path: the outermost library frame below its site, or 0 */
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

struct folding *folding_new(const struct profile *profile, enum fold_level level,
                            const struct fold_options *options);
void folding_free(struct folding *folding);

/* Marks the functions that seem to allocate on their callers' behalf. `provenances` has an enum
 * provenance for each frame. The caller frees the result. */
bool *wrappers_find(const struct profile *profile, const uint8_t *provenances);
