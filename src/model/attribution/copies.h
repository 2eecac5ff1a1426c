/* copies.h: the functions that copy an object: C++'s copy constructors and Rust's Clone. */
#pragma once
#include "model/profile.h"

bool frame_copies(const struct profile *profile, const struct frame *frame);

/* Marks the frames that only pass a copy or an assignment on to the members, as those that the
 * compiler writes do. Their line is the type's, where there is nothing to change. The caller frees
 * the result. */
bool *copies_find_memberwise(const struct profile *profile);
