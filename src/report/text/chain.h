/* chain.h: the label of a call path, and how it is shortened.
 *
 * A chain reads "parse http.c:88 [std::vector<Order>::push_back] < handle (70%) < serve": a place,
 * perhaps the library call that it made, and its callers. Shortening takes away callers and then
 * the call, but nothing of the place. Results are safe text, which the caller frees. */
#pragma once
#include <stddef.h>

/* Adds a library call to a chain that has only its place so far. Frees `call`, which may be NULL.
 */
void chain_add_call(char **chain, char *call);

/* Wider than `width` if the place alone is. */
char *chain_shorten(const char *chain, size_t width);
/* Replaces each chain with a shortened one, but keeps whatever makes two of them differ. */
void chains_shorten(char **chains, size_t count, size_t width);
/* Never wider than `width`, for a screen with no second line: the start of the place may go. */
char *chain_fit(const char *chain, size_t width);
