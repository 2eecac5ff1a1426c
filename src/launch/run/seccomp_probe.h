/* seccomp_probe.h: what a seccomp filter that the launcher inherited lets the runtime do. */
#pragma once
#include "launch/environment.h"

/* Sets SETTING_SAFE_CALLS, if there is a filter. */
void safe_calls_announce(environment *variables);
