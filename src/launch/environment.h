/* environment.h: the variables that load the runtime into a program and steer it. */
#pragma once
#include "base/alloc.h"
#include "base/error.h"
#include "launch/run/program.h"

/* `items` ends with NULL, as execve needs. */
typedef VEC(char *) environment;

/* A copy of ours. */
environment environment_inherit(void);
void environment_free(environment *variables);
/* A variable that is already there keeps its place. */
void environment_set(environment *variables, const char *name, const char *value);

#define RUNTIME_NAME "libcairn.so"
/* Where the runtime is installed, or NULL. The caller frees it. */
char *environment_runtime_folder(struct error *err);

/* Puts the runtime for the program's C library first in LD_PRELOAD, in place of any other cairn's,
 * and keeps the rest. */
bool environment_preload(environment *variables, const struct program *program, struct error *err);
/* AddressSanitizer otherwise refuses to start unless its own library is the first. */
void environment_allow_asan(environment *variables);
