/* demangle.h: from a linker's symbol to the name in the source. The caller frees each result. */
#pragma once

enum { MAX_NAME_LENGTH = 16 << 10 };

/* C++, Rust and Fortran module names are demangled. Parameters, ABI tags, versions and the suffixes
 * of a compiler's copies (.cold, .isra.0) are left off. A name that would pass MAX_NAME_LENGTH
 * has a hash in place of its template arguments: evaluate<...#1f2e3d4c>. */
char *demangle(const char *symbol);
/* A C++ name as the sanitizers show it, with its return type, parameters and ABI tags. NULL for any
 * other symbol, and for a name that would pass MAX_NAME_LENGTH. */
char *demangle_signature(const char *symbol);
/* The symbol without its version and those suffixes. */
char *demangle_bare_symbol(const char *symbol);
/* Changes `name`, and returns it. */
char *demangle_drop_abi_tags(char *name);
/* Where the hash begins in a Rust symbol of the older kind, which also reads as C++; else NULL. */
const char *demangle_rust_hash(const char *symbol);
/* MAX_NAME_LENGTH for a name that was never mangled. Frees `name`. */
char *demangle_limit(char *name);
/* With "<...>" for each list of template arguments. */
char *demangle_abbreviate(const char *name);
