/* preload.h: has the dynamic loader put the runtime into the program, through LD_PRELOAD. */
#pragma once
#include "launch/environment.h"
#include "launch/run/program.h"

/* Puts the runtime for the program's C library first, in place of any other cairn's, and keeps the
 * rest. */
bool preload_runtime(environment *variables, const struct program *program, struct error *err);
