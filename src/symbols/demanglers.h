/* demanglers.h: each system's C++ and Rust demanglers, within bounds. A mangled name can refer back
 * to its own parts, so that a few hundred bytes spell out to gigabytes. */
#pragma once
#include <stdbool.h>
#include <stddef.h>

#include "symbols/demangle.h"

/* Each returns a name without parameters, of at most MAX_NAME_LENGTH bytes, which the caller frees;
 * or NULL if it has none. With `abbreviate`, every list of template arguments is "<...>". */
char *demangle_cpp(const char *symbol, bool abbreviate);
char *demangle_rust(const char *symbol, bool abbreviate);

/* Runs a demangler that passes its output to `put` in pieces and returns whether it succeeded.
 * It is left by longjmp if it prints too much, so it must hold no resource. NULL on failure. */
typedef void demangler_output(const char *text, size_t length, void *context);
typedef bool streaming_demangler(const void *input, demangler_output *put, void *context);
char *demangler_collect(streaming_demangler *demangler, const void *input);
