/* naming.h: function names as people give them in filters and rules. */
#pragma once
#include <stdbool.h>

/* Without template arguments or ABI tags: std::vector<>::push_back. The caller frees it. */
char *naming_short(const char *name);
/* True if the pattern is the name, with or without template arguments and leading scopes, or a
 * shell pattern that matches one of those. */
bool naming_matches(const char *pattern, const char *name);

/* The end of a name that follows its scopes. A lambda or a closure keeps the function that it is
 * in. */
const char *naming_unqualified(const char *name);

/* Whether a list of template arguments begins at `at`, which points into `name`. */
bool naming_opens_arguments(const char *name, const char *at);
/* The '>' that closes the '<' at `open`, or NULL. */
const char *naming_closing_bracket(const char *open);
