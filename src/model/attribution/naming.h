/* naming.h: function names as people say them. */
#pragma once
#include <stdbool.h>

/* Without template arguments or ABI tags: std::vector<>::push_back. The caller frees it. */
char *naming_short(const char *name);
/* True if the pattern is the name, with or without template arguments and leading scopes, or a
 * shell pattern that matches one of those. */
bool naming_matches(const char *pattern, const char *name);
