/* provenance.h: whose code each frame is, by its binary, its source file and its name. */
#pragma once
#include "model/profile.h"

/* In the order of how much a frame tells the user. */
enum provenance {
    PROVENANCE_STANDARD,   /* a standard library, or the allocator */
    PROVENANCE_DEPENDENCY, /* third-party code that was compiled or linked into another binary */
    PROVENANCE_PACKAGED,   /* a third-party binary: a shared library, or an installed program */
    PROVENANCE_OWN,
};

struct provenances {
    uint8_t *frames;  /* an enum provenance for each frame */
    uint8_t *modules; /* and for each module: that of the code that is not from elsewhere */
};

/* `own` are the prefixes of --own. */
struct provenances provenances_find(const struct profile *profile, const char *const *own,
                                    size_t count);
/* The standard libraries, as frame_is_library knows them; all else is the user's own. */
struct provenances provenances_of_standard(const struct profile *profile);
void provenances_free(struct provenances *provenances);
