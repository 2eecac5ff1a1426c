/* own_prefix.h: the source files and binaries that one --own names. */
#pragma once
#include "model/profile.h"

/* The ways to read what was typed. The first that names something in the profile holds. */
enum own_reading {
    OWN_PATH,     /* a file or directory, from the current directory; or a library's name */
    OWN_ANYWHERE, /* whole names anywhere in a path: nlohmann, or serde for serde-1.0.3 */
    OWN_LETTERS,  /* the first letters of a path or of a library's name */
    OWN_NOTHING
};

struct own_prefix {
    enum own_reading reading;
    VEC(char *) paths; /* normalized: as typed, then made absolute in each way that may be meant */
};

struct own_prefix own_prefix_read(const struct profile *profile, const char *text);
void own_prefix_free(struct own_prefix *prefix);
/* Whether it names a normalized path. `*length` is how much of the path it covers. */
bool own_prefix_covers(const struct own_prefix *prefix, const char *path, bool is_binary,
                       size_t *length);
