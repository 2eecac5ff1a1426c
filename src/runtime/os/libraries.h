/* libraries.h: other people's libraries, and how they find cairn. Context: inside cairn, once libc
 * is ready, with no lock held. These take the loader's lock and allocate. */
#pragma once
#include <stdbool.h>

/* Ends the name of a function that takes `char` strings, where a library also has a wide form. */
#ifdef _WIN32
#define OS_NARROW_SUFFIX "A"
#else
#define OS_NARROW_SUFFIX ""
#endif

/* It stays loaded for good. If it gives NULL, `failure` says why until the next call. */
void *os_library_open(const char *path, const char **failure);
/* NULL if there is none. */
void *os_library_symbol(void *library, const char *name);

/* Changes nothing if the variable has that value already. */
void os_set_variable(const char *name, const char *value);

struct os_plugin {
    const void *symbol;  /* NULL if there is a failure */
    const char *failure; /* lasts until the next call */
    bool was_loaded;     /* by the program, so it is also a part of that */
};

struct os_plugin os_load_plugin(const char *path, const char *symbol);
