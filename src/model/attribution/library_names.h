/* library_names.h: the libraries that are known by the names of their binaries and functions. */
#pragma once
#include "model/profile.h"

/* Whether it is a language's standard library, or the allocator's. */
bool module_is_standard(const struct module *module);
/* Whether it starts a program or enters an allocator, in whichever file it is defined. */
bool frame_is_support(const struct profile *profile, const struct frame *frame);
/* These two go by its namespace. With a source file, a name that a program could define too, such
 * as std::hash<Key>::operator() or core::load, is not enough. */
bool frame_has_standard_name(const struct profile *profile, const struct frame *frame);
bool frame_has_third_party_name(const struct profile *profile, const struct frame *frame);

/* Whether anything about it suggests a standard library, or the allocator's. Suppression rules
 * depend on this, so it knows nothing of third parties or of --own: see provenance.h for those. */
bool frame_is_library(const struct profile *profile, const struct frame *frame);
/* Whether it is a standard form of operator new, as those that Valgrind and LeakSanitizer replace.
 */
bool frame_is_operator_new(const struct profile *profile, const struct frame *frame);
