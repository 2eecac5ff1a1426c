/* builtins.h: all that the core needs from the layers above it. sources/ defines both, so that the
 * core names no source and no event. */
#pragma once
#include "cairn/source.h"
#include "runtime/util/compiler.h"

/* In the order in which they are offered events and started. Ends with NULL. */
extern INTERNAL const struct cairn_source *const builtin_sources[];
/* At start-up: fills in settings that the user left out, SETTING_EVENTS among them. False if there
 * is no memory. */
bool builtin_defaults(char *const *environment);
