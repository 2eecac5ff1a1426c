/* seccomp_probe.h: tells the runtime which uncommon system calls an inherited seccomp filter
 * allows, as any other could kill the program. */
#pragma once
#include "launch/environment.h"

/* Sets SETTING_SAFE_CALLS, if there is a filter. */
void seccomp_probe_announce(environment *variables);
