/* frame_names.h: all that Valgrind and LeakSanitizer may call a frame, and what they take for the
 * allocator. Rules were written from their reports. */
#pragma once
#include "model/attribution/folding.h"

typedef VEC(char *) name_list;

struct frame_names {
    name_list symbols;    /* as Valgrind's rules have them, and as cairn shows the function */
    name_list readable;   /* as a sanitizer's report has them */
    name_list signatures; /* of C++, with no ABI tags; empty if the parameters are not known */
    name_list guesses;    /* how its C++ symbol may begin, if the profile has no linkage names */
    char *unscoped;       /* without scopes or template arguments, as push_back */
    bool is_made;
};

struct profile_names {
    const struct profile *profile;
    struct frame_names *frames;
    const char **by_place; /* for each frame: a name that its place in a call path tells */
    char **real_paths;     /* for each module, with no symbolic link; NULL if it is not here */
};

void profile_names_init(struct profile_names *names, const struct profile *profile);
void profile_names_free(struct profile_names *names);
const struct frame_names *frame_names_of(struct profile_names *names, uint32_t frame);

/* Whether any copy of its function has this one of the notes in symbols/linkage.h. */
bool frame_has_note(const struct profile *profile, const struct frame *frame, const char *note);
/* The C library and its loader. */
bool module_is_libc(const struct module *module);
/* Without what glibc puts before a name to make its aliases: __GI___strdup is strdup. */
const char *libc_plain_name(const char *name);
/* Whether a function of this name comes before main, or before a thread's own first function. */
bool is_start_up_function(const char *name);

/* The allocation that a call path ends in. */
struct allocation {
    uint32_t caller;    /* the path without operator new */
    uint32_t functions; /* an ALLOCATOR_BIT for each that it may have called */
};

/* Where the path enters operator new, or 0. */
uint32_t path_new_frame(const struct profile *profile, uint32_t path);
/* `new_frame` is that, or 0 to take operator new for a caller of malloc. */
struct allocation allocation_of(const struct profile *profile, uint32_t path, uint32_t new_frame);
