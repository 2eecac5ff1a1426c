/* environment.h: the environment variables for a program, and where the runtime is. */
#pragma once
#include "base/alloc.h"
#include "base/error.h"

/* `items` ends with NULL, as execve needs. */
typedef VEC(char *) environment;

/* A copy of ours. */
environment environment_inherit(void);
void environment_free(environment *variables);
/* A variable that is already there keeps its place. */
void environment_set(environment *variables, const char *name, const char *value);

#define RUNTIME_NAME "libcairn.so"
/* The installed runtime for our own C library, or NULL. The caller frees it. */
char *runtime_path(struct error *err);
