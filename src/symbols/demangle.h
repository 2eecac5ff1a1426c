/* demangle.h: from a linker's symbol to the name in the source. The caller frees each result. */
#pragma once

enum { MAX_NAME_LENGTH = 16 << 10 };

/* C++, Rust and Fortran module names are demangled. Parameters, ABI tags, versions and the suffixes
 * of a compiler's copies (.cold, .isra.0) are left off. A name that would pass MAX_NAME_LENGTH
 * has a hash in place of its template arguments: evaluate<...#1f2e3d4c>. */
char *demangle(const char *symbol);
/* The symbol without its version and those suffixes. */
char *demangle_bare_symbol(const char *symbol);
/* The same limit for a name that was never mangled. Frees `name`. */
char *demangle_limit(char *name);
/* With "<...>" for each list of template arguments. */
char *demangle_abbreviate(const char *name);
