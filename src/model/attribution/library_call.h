/* library_call.h: what folded frames still tell. A path's library call is the outermost library
 * frame below its site: the function that the user's code called. */
#pragma once
#include "model/attribution/folding.h"
#include "model/sums.h"

/* As one part in so many of a place's figure: what a call or a caller may lack and yet show no
 * share, and what a call must have to be named. */
enum { NEGLIGIBLE_PART = 200, LEAST_CALL_PART = 3 };

/* The start of `path` that ends in that frame. 0 if there is none, or if it is only `new`. */
uint32_t library_call(const struct profile *profile, const struct folding *folding, uint32_t path);
/* std::vector<Order>::push_back, Vec::push or strdup; or NULL. The caller frees these two. */
char *library_call_label(const struct profile *profile, const struct folding *folding,
                         uint32_t path);
/* The call that has the most of these paths' figures, with its share if it has not all:
 * "strdup (70%)". NULL if it has under a third, or less than the paths that make none. */
char *library_call_of_paths(const struct profile *profile, const struct folding *folding,
                            const struct ranking *paths, bool with_share);
