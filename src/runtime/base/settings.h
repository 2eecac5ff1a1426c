/* settings.h: the CAIRN_ variables, copied once at start-up, since programs overwrite their
 * environment. A forked child keeps them. Context: written under the lock, read anywhere. */
#pragma once
#include "format/settings.h"
#include "runtime/util/compiler.h"

/* Replaces all settings with the environment's. These two fail if there is no memory. */
bool settings_start(char *const *environment, void (*on_warning)(const char *text));
bool setting_set(const char *name, const char *value);
/* Static memory while that lasts: a process that can map none must still find where to say so. */
void *settings_allocate(size_t size);

/* NULL if unset or empty. SETTING_OUTPUT, SETTING_EVENTS and SETTING_RUN always have a value. */
const char *setting(const char *name);
/* A value that is not a number in the range gives `fallback`, and a warning. */
uint64_t setting_number(const char *name, uint64_t fallback, uint64_t least, uint64_t most);
/* NAME=value, ending with NULL: what a program that this one starts must be given. */
char *const *settings_entries(void);
