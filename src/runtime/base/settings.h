/* settings.h: the CAIRN_ variables, copied once at start-up, since programs overwrite their
 * environment. A forked child keeps them. */
#pragma once
#include "format/settings.h"
#include "runtime/util/compiler.h"

/* Replaces any earlier ones. False if there is no memory for them. */
bool settings_read(char *const *environment);
/* NULL if unset or empty. SETTING_OUTPUT, SETTING_EVENTS and SETTING_RUN always have a value. */
const char *setting(const char *name);
/* A value that is not a number in the range gives `fallback`, and a warning in the profile. */
uint64_t setting_number(const char *name, uint64_t fallback, uint64_t least, uint64_t most);
/* NAME=value, ending with NULL: what a program that this one starts must be given. */
char *const *settings_entries(void);
/* The command as it was started: `count` strings, back to back. */
const char *settings_arguments(size_t *size, uint32_t *count);
