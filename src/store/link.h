/* link.h: the links by which a run's directory leads to staged files (format/staging.h). */
#pragma once
#include <stdbool.h>

/* Where the link leads, or NULL if `path` is none. The caller frees it. */
char *link_target(const char *path);
/* The same, but only if it leads into a staging directory. */
char *link_staged_file(const char *path);
/* Removes a staged file, and its directory if that is then empty. */
void link_discard_staged(const char *staged);
