/* known_paths.h: what the path of a source file or a binary tells about whose code it holds. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

enum path_kind {
    PATH_UNKNOWN,
    PATH_VENDORED, /* a dependency that is copied into a project, or built along with it */
    PATH_PACKAGED, /* installed by the system or by a package manager */
    PATH_STANDARD, /* a language's standard library, or a compiler's own headers */
};

/* Without "." and "..", and with single slashes. A relative path starts with "./", and one from
 * Windows is in lower case. The functions below take this form. The caller frees it. */
char *known_path_normalize(const char *path);

/* The first `own` bytes name a directory of the user's, so only what lies below them counts. */
enum path_kind known_path_kind(const char *path, size_t own);
/* The length of the start of `path` that names its package's directory; 0 if it is in none. */
size_t known_path_package(const char *path);
/* Whether a source file's path is as a distribution's build leaves it. */
bool known_path_is_packagers(const char *path);
bool known_path_is_header(const char *path);
