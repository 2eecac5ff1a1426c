/* program.h: finds the program as a shell would, and makes sure that the runtime can get into it.
 */
#pragma once
#include "base/error.h"
#include "format/runtimes.h"

/* Exit statuses for cairn's own failures, as env(1) has them. */
enum { LAUNCH_FAILED = 125, LAUNCH_CANNOT_EXECUTE = 126, LAUNCH_NOT_FOUND = 127 };

struct program {
    char *path;   /* has a slash */
    char *binary; /* what the kernel will load: `path`, or a script's interpreter */
    enum libc_kind libc;
    bool links_asan;
};

/* Returns 0, or one of the statuses above with `err` set. Free the result either way. */
int program_find(const char *command, struct program *program, struct error *err);
void program_free(struct program *program);
/* The C library that cairn itself uses. */
enum libc_kind program_own_libc(void);
