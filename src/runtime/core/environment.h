/* environment.h: what the process was started with: its settings, its command line and its rank in
 * a parallel job. They are read once, and a forked child keeps them. Context: under the lock. */
#pragma once
#include "runtime/util/compiler.h"

/* Also gives defaults to the settings that need them. False if there is no memory. */
bool environment_read(char *const *variables);
/* Writes them, and the names of the executable and the host, into the profile. */
void environment_describe(void);
