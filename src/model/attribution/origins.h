/* origins.h: whose code each frame is, by its binary, its source file and its name. */
#pragma once
#include "model/profile.h"

/* In the order of how much a frame tells the user. */
enum origin {
    ORIGIN_STANDARD,   /* a standard library, or the allocator */
    ORIGIN_DEPENDENCY, /* third-party code that was compiled or linked into another binary */
    ORIGIN_PACKAGED,   /* a third-party binary: a shared library, or an installed program */
    ORIGIN_OWN,
};

struct origins {
    uint8_t *frames;  /* an enum origin for each frame */
    uint8_t *modules; /* and for each module: that of the code that is not from elsewhere */
};

/* `own` are the prefixes of --own. */
struct origins origins_find(const struct profile *profile, const char *const *own, size_t count);
/* The standard libraries, as frame_is_library knows them; all else is the user's own. */
struct origins origins_of_standard(const struct profile *profile);
void origins_free(struct origins *origins);
