/* language.h: the language that code was written in, as its file and its symbol tell. */
#pragma once
#include "model/profile.h"

enum language { LANGUAGE_OTHER, LANGUAGE_C, LANGUAGE_CPP, LANGUAGE_RUST, LANGUAGE_FORTRAN };

/* LANGUAGE_OTHER also if nothing tells, as for a plain name in a header or without lines. */
enum language frame_language(const struct profile *profile, const struct frame *frame);
/* That of `site`, which is a start of `path`. Where its own frame does not tell, the function that
 * it was inlined into may, or else the one that it calls. */
enum language path_language(const struct profile *profile, uint32_t path, uint32_t site);
