/* readable.h: function names as their callers wrote them, without what the compiler adds. The
 * caller frees each result. */
#pragma once
#include <stddef.h>

enum { READABLE_ARGUMENTS = 40 }; /* a width of template arguments that still reads at a glance */

/* Without inline namespaces, ABI tags and default template arguments, and with the standard
 * aliases: std::vector<std::string>::push_back. A list of arguments that is wider than `width`
 * becomes <>. */
char *readable_name(const char *name, size_t width);
/* The same for a call into a library, without the arguments that the compiler deduced. */
char *readable_call(const char *name);
/* A call into Rust's libraries, without the paths that `use` brings in: Vec::push. */
char *readable_rust_call(const char *name);
